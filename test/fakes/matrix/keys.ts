import { Violation } from "./homeserver.ts";

// The key directory and to-device post of end-to-end encryption. Each user has one device.

function upload({ user, body }) {
  if (
    body.device_keys &&
    user.deviceKeys &&
    JSON.stringify(body.device_keys.keys) !== JSON.stringify(user.deviceKeys.keys)
  ) {
    throw new Violation(400, "M_UNKNOWN", "a device's keys cannot change");
  }
  user.deviceKeys ??= body.device_keys;
  user.oneTimeKeys = Object.entries({ ...Object.fromEntries(user.oneTimeKeys ?? []), ...body.one_time_keys });
  return { one_time_key_counts: { signed_curve25519: user.oneTimeKeys.length } };
}

function query({ server, body }) {
  const found = { device_keys: {}, master_keys: {}, self_signing_keys: {}, user_signing_keys: {}, failures: {} };
  for (const id of Object.keys(body.device_keys)) {
    const user = server.users.get(id);
    found.device_keys[id] = user?.deviceKeys ? { [user.deviceId]: user.deviceKeys } : {};
    for (const [kind, key] of Object.entries(user?.signingKeys ?? {})) found[`${kind}s`][id] = key;
  }
  return found;
}

function claim({ server, body }) {
  const claimed = {};
  for (const id of Object.keys(body.one_time_keys)) {
    const user = server.users.get(id);
    if (user?.oneTimeKeys?.length) claimed[id] = { [user.deviceId]: Object.fromEntries([user.oneTimeKeys.shift()]) };
  }
  return { one_time_keys: claimed, failures: {} };
}

function uploadIdentity({ user, body }) {
  if (user.signingKeys) throw new Violation(401, "M_UNAUTHORIZED", "replacing an identity needs the password");
  user.signingKeys = body;
  return {};
}

function uploadSignatures({ user, body }) {
  Object.assign(user.deviceKeys.signatures[user.id], body[user.id][user.deviceId].signatures[user.id]);
  return { failures: {} };
}

function sendToDevice({ server, user, body, params: [type] }) {
  for (const [to, devices] of Object.entries(body.messages)) {
    for (const content of Object.values(devices)) server.announce({ to, event: { type, sender: user.id, content } });
  }
  return {};
}

export const keyRoutes = {
  "POST /v3/keys/upload": upload,
  "POST /v3/keys/query": query,
  "POST /v3/keys/claim": claim,
  "POST /v3/keys/device_signing/upload": uploadIdentity,
  "POST /v3/keys/signatures/upload": uploadSignatures,
  "PUT /v3/sendToDevice/*/*": sendToDevice,
};

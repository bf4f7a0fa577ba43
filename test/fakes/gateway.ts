import { createHash, createPublicKey, randomUUID, verify } from "node:crypto";
import { once } from "node:events";
import { buildDeviceAuthPayloadV3 } from "@openclaw/gateway-client";
import {
  validateApprovalGetParams,
  validateApprovalResolveParams,
  validateConnectParams,
} from "@openclaw/gateway-protocol";
import { WebSocketServer } from "ws";
import { approvalTable } from "../openclaw/approval-table.ts";

const refusal = (message, details?, code = "INVALID_REQUEST") => ({ refused: { code, message, details } });
const NOT_FOUND = refusal("approval not found", { reason: "APPROVAL_NOT_FOUND" });

function signedByDevice({ device, client, role, scopes, auth }, nonce) {
  const payload = buildDeviceAuthPayloadV3({
    deviceId: device.id,
    clientId: client.id,
    clientMode: client.mode,
    platform: client.platform,
    role,
    scopes,
    signedAtMs: device.signedAt,
    token: auth?.token,
    nonce,
  });
  const key = createPublicKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x: device.publicKey } });
  return (
    device.id === createHash("sha256").update(device.publicKey, "base64url").digest("hex") &&
    verify(null, Buffer.from(payload), key, Buffer.from(device.signature, "base64url"))
  );
}

/**
 * A loopback OpenClaw gateway that behaves as 2026.9.6 does. One difference: a request raised with nobody
 * connected stays pending, as it does on a real gateway that has another approval surface.
 */
export async function startFakeGateway({ token = `gateway-token-${randomUUID()}` } = {}) {
  const peers = new Set();
  const calls = [];
  const pairings = new Map();
  const deviceTokens = new Map();
  const faults = { status: 0, draining: false, pairing: false, scopes: undefined, dropEvents: 0, next: new Map() };

  const served = {
    "config.get": () => ({ path: "/home/claw/openclaw.json", valid: true, config: {} }),
    "exec.approvals.get": () => ({ file: { version: 1, defaults: { security: "allowlist", ask: "on-miss" } } }),
    "node.list": () => ({ nodes: [] }),
    "sessions.messages.subscribe": () => ({ subscribed: true }),
    "sessions.messages.unsubscribe": () => ({ subscribed: false }),
    "sessions.list": () => ({ sessions: [], nextOffset: null }),
    "device.pair.list": () => ({ pending: [], paired: [] }),
  };

  const send = (peer, frame) => peer.socket.send(JSON.stringify(frame));
  const subscribers = () => [...peers].filter((peer) => peer.admin && peer.connect.caps?.includes("approvals"));

  function publish(event, payload) {
    const dropped = faults.dropEvents > 0 && faults.dropEvents--;
    for (const peer of subscribers()) {
      peer.seq += 1;
      if (!dropped) send(peer, { type: "event", event, payload, seq: peer.seq });
    }
  }
  const table = approvalTable(publish);

  function connect(peer, params) {
    if (!validateConnectParams(params)) return refusal("invalid connect params");
    const { device, auth } = params;
    if (params.minProtocol > 4 || params.maxProtocol < 4)
      return refusal("protocol mismatch", { code: "PROTOCOL_MISMATCH" });
    if (device && !signedByDevice(params, peer.nonce)) {
      return refusal("device signature invalid", { code: "DEVICE_AUTH_SIGNATURE_INVALID" });
    }
    if (!auth?.token) return refusal("unauthorized: gateway token missing", { code: "AUTH_TOKEN_MISSING" });
    if (auth.token !== token && auth.token !== deviceTokens.get(device?.id)) {
      return refusal("unauthorized", { code: auth.deviceToken ? "AUTH_DEVICE_TOKEN_MISMATCH" : "AUTH_TOKEN_MISMATCH" });
    }
    if (faults.pairing && device && !deviceTokens.has(device.id)) {
      if (!pairings.has(device.id)) pairings.set(device.id, randomUUID());
      const details = { code: "PAIRING_REQUIRED", reason: "not-paired", requestId: pairings.get(device.id) };
      return refusal("pairing required: device is not approved yet", details, "NOT_PAIRED");
    }
    const scopes = faults.scopes ?? (faults.pairing && !device ? [] : params.scopes);
    Object.assign(peer, { connect: params, admin: scopes.includes("operator.admin") });
    return {
      type: "hello-ok",
      protocol: 4,
      server: { version: "2026.9.6", connId: randomUUID() },
      auth: { role: "operator", scopes, deviceToken: deviceTokens.get(device?.id) },
      policy: { tickIntervalMs: 30_000 },
    };
  }

  function resolve(peer, params) {
    const record = table.records.get(params.id);
    if (!record) return NOT_FOUND;
    const { device, client } = peer.connect;
    const resolver = device ? { kind: "device", id: device.id } : { kind: "runtime", id: client.id };
    const name = client.displayName ?? client.id;
    const valid =
      validateApprovalResolveParams(params) &&
      params.kind === record.kind &&
      table.offered(record).includes(params.decision);
    const applied = valid
      ? table.decide(record.id, params.decision, resolver, name)
      : table.end(record.id, { status: "denied", decision: "deny", reason: "malformed-verdict", resolver }, name);
    return { applied, approval: table.snapshot(record.id) };
  }

  function dispatch(peer, { method, params }) {
    if (!peer.connect) return method === "connect" ? connect(peer, params) : refusal("first request must be connect");
    calls.push({ method, params });
    if (!peer.admin) return refusal("missing scope: operator.approvals");
    const answersPending =
      method === "approval.resolve" && table.pending(params.kind).some(({ id }) => id === params.id);
    if (faults.draining && !answersPending)
      return refusal(`${method} unavailable during gateway restart`, undefined, "UNAVAILABLE");
    if (Object.hasOwn(served, method)) return served[method](params);
    switch (method) {
      case "exec.approval.list":
      case "plugin.approval.list":
        return table.pending(method.split(".")[0]);
      case "openclaw.approval.list":
        return [];
      case "question.list":
        return { questions: [] };
      case "approval.get":
        if (!validateApprovalGetParams(params)) return refusal("invalid approval.get params");
        return table.records.has(params.id) ? { approval: table.snapshot(params.id) } : NOT_FOUND;
      case "approval.resolve":
        return resolve(peer, params);
      default:
        return refusal(`unknown method: ${method}`);
    }
  }

  function receive(peer, frame) {
    const fault = faults.next.get(frame.method);
    faults.next.delete(frame.method);
    if (fault === "ignore") return;
    if (fault === "lose-reply") peer.socket.terminate();
    const result =
      fault === "fail" ? refusal("approval lookup unavailable", undefined, "UNAVAILABLE") : dispatch(peer, frame);
    const reply = result.refused ? { ok: false, error: result.refused } : { ok: true, payload: result };
    send(peer, { type: "res", id: frame.id, ...reply });
    if (!peer.connect) peer.socket.close(1008, result.refused.message);
    else if (frame.method === "connect") send(peer, { type: "event", event: "health", payload: {}, seq: ++peer.seq });
  }

  const verifyClient = (_request, done) => done(!faults.status, faults.status);
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0, verifyClient });
  server.on("connection", (socket) => {
    const peer = { socket, nonce: randomUUID(), seq: 0 };
    peers.add(peer);
    socket.on("close", () => peers.delete(peer));
    socket.on("error", () => socket.terminate());
    socket.on("message", (data) => receive(peer, JSON.parse(data)));
    send(peer, { type: "event", event: "connect.challenge", payload: { nonce: peer.nonce, ts: Date.now() } });
  });
  await once(server, "listening");

  function drop() {
    for (const peer of peers) peer.socket.terminate();
    peers.clear();
  }
  const url = `ws://127.0.0.1:${server.address().port}`;

  return {
    url,
    token,
    /** Goes under `sources.openclaw.<name>`. */
    config: { url, token },
    /** Every call after a handshake, as `{ method, params }`. */
    calls,
    /** The params of each `approval.resolve` received. */
    resolves: () => calls.filter(({ method }) => method === "approval.resolve").map(({ params }) => params),
    /** Answers further methods, each from its params. To `doctor` it starts as a cautious gateway with no nodes. */
    serve: (handlers) => void Object.assign(served, handlers),
    connections: () => peers.size,
    /** The connections that are sent approvals. */
    listeners: () => subscribers().length,

    /** Takes the gateway's own field names (`command`, `turnSourceTo`), plus `id` and `timeoutMs`. Gives the id. */
    raiseExec: (fields) => table.raise({ kind: "exec", id: randomUUID(), timeoutMs: 1_800_000, ...fields }),
    raisePlugin: (fields) =>
      table.raise({ kind: "plugin", id: `plugin:${randomUUID()}`, timeoutMs: 120_000, ...fields }),
    /** The agent stops waiting. */
    cancel: (id) => table.end(id, { status: "cancelled", reason: "run-aborted" }),
    expire: (id) => table.end(id, { status: "expired", reason: "timeout" }),
    /** The gateway denies for a reason of its own, such as `no-route`. */
    denyItself: (id, reason) => table.end(id, { status: "denied", decision: "deny", reason }),
    /** The session moves to a worker, which cancels its requests and sends no event. */
    cancelSilently: (id) => table.endSilently(id, { status: "cancelled", reason: "run-aborted" }),
    /** Someone answers on one of OpenClaw's own surfaces. */
    resolveElsewhere: (id, decision, name = "Control UI") =>
      table.decide(id, decision, { kind: "device", id: "c0ffee00".repeat(8) }, name),
    /** `{ status, decision?, reason? }`, as the gateway records it. */
    outcome(id) {
      const { status, decision, reason } = table.snapshot(id);
      return { status, decision, reason };
    },
    /** Loses a request without a word, as wiping the gateway's state does. */
    forget(id) {
      clearTimeout(table.records.get(id).timer);
      table.records.delete(id);
    },

    /** Sends any event, well formed or not. */
    emit: publish,
    /** The next events use up their `seq` and are not sent, as for a slow client. */
    dropEvents: (count) => void Object.assign(faults, { dropEvents: count }),
    /** Cuts every connection. */
    drop,
    /** Cuts every connection, and refuses new ones with this HTTP status until `recover`. */
    refuse(status = 503) {
      faults.status = status;
      drop();
    },
    /** As after SIGTERM: 503 for new connections, and open ones may only answer what is pending. */
    drain: () => void Object.assign(faults, { status: 503, draining: true }),
    recover: () => void Object.assign(faults, { status: 0, draining: false }),
    /** Cuts every connection and comes back with what was pending cancelled. */
    crash() {
      drop();
      for (const { id } of table.pending()) table.end(id, { status: "cancelled", reason: "gateway-restart" });
    },
    /** The next such call takes effect, but the connection is cut before anything is sent back. */
    loseReply: (method = "approval.resolve") => void faults.next.set(method, "lose-reply"),
    /** The next such call is refused as UNAVAILABLE. */
    failNext: (method) => void faults.next.set(method, "fail"),
    /** The next such call vanishes, as on a dead network. */
    ignoreNext: (method) => void faults.next.set(method, "ignore"),

    /** Treats clients as remote: a device must be approved, and is then issued a token. */
    requirePairing: () => void Object.assign(faults, { pairing: true }),
    pairingRequests: () => [...pairings.values()],
    approvePairing(requestId) {
      const [deviceId] = [...pairings].find(([, id]) => id === requestId);
      pairings.delete(deviceId);
      deviceTokens.set(deviceId, `device-token-${randomUUID()}`);
    },
    removeDevices: () => deviceTokens.clear(),
    /** Says hello with these scopes, whatever was asked for. */
    grantScopes: (scopes) => void Object.assign(faults, { scopes }),

    async close() {
      drop();
      for (const { timer } of table.records.values()) clearTimeout(timer);
      await new Promise((done) => server.close(done));
    },
  };
}

import { Socket } from "node:net";

// A test that forgets to point an SDK at its fake must fail, not call the real platform.
const ownHomeserver = process.env.TEST_HOMESERVER && new URL(process.env.TEST_HOMESERVER).hostname;
const allowed = (host) => /^(localhost|127\.\d+\.\d+\.\d+|::1)$/.test(host) || host === ownHomeserver;

const connect = Socket.prototype.connect;
Socket.prototype.connect = function (...args) {
  const [first, second] = Array.isArray(args[0]) ? args[0] : args;
  const host = (typeof first === "object" ? first.host : second) ?? "localhost";
  if (typeof host === "string" && !allowed(host)) throw new Error(`A test tried to leave loopback for ${host}`);
  return connect.apply(this, args);
};

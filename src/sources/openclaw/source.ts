import { addAbortListener } from "node:events";
import { safeLine } from "../../base/safe-line.ts";
import { ChannelError, type Session } from "../../channel/index.ts";
import type { Source, SourceHost } from "../../model/source.ts";
import { type GatewayConfig, GatewayConnection } from "./connection.ts";
import { type Device, loadDevice } from "./device.ts";
import { ADMIN_SCOPE } from "./errors.ts";
import { Mirror } from "./mirror.ts";

/** An OpenClaw gateway as a source of approvals. Nothing is read or sent until a method is called. */
export function openGateway(config: GatewayConfig, host: SourceHost): Source {
  let live: Mirror | undefined;
  /**
   * Why the connection is down. `submit` throws this same error, so that a vaguer one does not replace it and hide the
   * fix.
   */
  let down = ChannelError.transient("no connection to the gateway");
  let loading: Promise<Device> | undefined;

  const unknownKinds = new Set<string>();

  function warnOfKind(kind: string): void {
    if (unknownKinds.has(kind)) return;
    unknownKinds.add(kind);
    host.log.warn(
      `The gateway raises approvals of the unknown kind ${safeLine(kind, 40)}. They get no card: answer them in OpenClaw`,
    );
  }

  /** Calls that overlap share one read, or a first start could make two keys. */
  function device(): Promise<Device> {
    loading ??= loadDevice(host.state).finally(() => {
      loading = undefined;
    });
    return loading;
  }

  async function follow(mirror: Mirror, session: Session): Promise<never> {
    try {
      await mirror.start();
      live = mirror;
      if (!session.signal.aborted) session.ready();
      throw await mirror.connection.lost;
    } catch (error) {
      if (error instanceof ChannelError) down = error;
      throw error;
    } finally {
      if (live === mirror) live = undefined;
      const applied = mirror.finish();
      await mirror.connection.close();
      await applied;
    }
  }

  return {
    async listen(session) {
      const { signal } = session;
      const mirror = new Mirror(config, await device(), host, signal, warnOfKind);
      if (signal.aborted) return;
      const aborted = Promise.withResolvers<void>();
      const watching = addAbortListener(signal, () => aborted.resolve());
      try {
        // On abort, do not wait for writes in progress: the next start catches up on them.
        await Promise.race([aborted.promise, follow(mirror, session)]);
        void mirror.finish();
        await mirror.connection.close();
      } finally {
        watching[Symbol.dispose]();
      }
    },

    async submit(ref, decision, answers) {
      if (!live) throw down;
      return live.submit(ref, decision, answers);
    },

    async identify() {
      const connection = new GatewayConnection(config, await device());
      try {
        return `OpenClaw ${await connection.open()}, with ${ADMIN_SCOPE} as "${connection.name}"`;
      } finally {
        await connection.close();
      }
    },
  };
}

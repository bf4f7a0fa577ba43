import { type Dispatcher, EnvHttpProxyAgent, fetch, Pool, type RequestInit } from "undici";
import { ChannelError } from "./error.ts";
import type { Network } from "./proxy.ts";

/** Shorter than the adapters' own time-outs, so that the error names the proxy. */
const TUNNEL_TIMEOUT_MS = 10_000;

interface ProxySettings {
  url: URL;
  /** Where the URL is written, for error messages. */
  setting: string;
  noProxy: string;
}

/** The connections to the proxy itself. This is the only place where a proxy's failure can be told from a platform's. */
function proxyClient({ url, setting }: ProxySettings, options: Pool.Options): Dispatcher {
  const proxy = `the proxy at ${url.host}`;
  const pool = new Pool(url.origin, { ...options, headersTimeout: TUNNEL_TIMEOUT_MS });
  const connect = pool.connect.bind(pool);

  const refusal = (status: number, target: string): ChannelError => {
    // tinyproxy answers a wrong password with 401.
    if (status === 407 || status === 401) {
      const cause = url.username ? "refused the user name or password" : "needs a user name and password";
      const mend = `set ${setting} to ${url.protocol}//USER:PASSWORD@${url.host}`;
      return ChannelError.permanent("proxy-login", `${proxy} ${cause} (${status})`, mend);
    }
    if (status === 403) {
      const mend = `let the proxy CONNECT to ${target}, or list that host in NO_PROXY`;
      return ChannelError.permanent("proxy-refused", `${proxy} forbids connections to ${target} (403)`, mend);
    }
    return ChannelError.transient(`${proxy} did not connect to ${target} (${status})`);
  };

  return Object.assign(pool, {
    async connect(request: Dispatcher.ConnectOptions): Promise<Dispatcher.ConnectData> {
      const tunnel = await connect(request).catch(({ code, name }: NodeJS.ErrnoException) => {
        throw ChannelError.transient(`${proxy}, from ${setting}, did not answer (${code ?? name})`);
      });
      if (tunnel.statusCode === 200) return tunnel;
      tunnel.socket.on("error", () => {}).destroy();
      throw refusal(tunnel.statusCode, request.path);
    },
  });
}

/** undici knows only its own `FormData`, and would send Node's as the text "[object FormData]". */
async function withEncodedForm(init: globalThis.RequestInit = {}): Promise<globalThis.RequestInit> {
  if (!(init.body instanceof FormData)) return init;
  const encoded = new Response(init.body);
  const headers = { ...Object.fromEntries(new Headers(init.headers)), ...Object.fromEntries(encoded.headers) };
  return { ...init, headers, body: await encoded.arrayBuffer() };
}

export function proxiedNetwork(settings: ProxySettings): Network {
  const { url, noProxy } = settings;
  const login = `${decodeURIComponent(url.username)}:${decodeURIComponent(url.password)}`;
  const dispatcher = new EnvHttpProxyAgent({
    httpProxy: url.origin,
    httpsProxy: url.origin,
    noProxy,
    ...(login !== ":" && { token: `Basic ${Buffer.from(login).toString("base64")}` }),
    clientFactory: (_origin, options) => proxyClient(settings, options),
  });
  return {
    dispatcher,
    async fetch(target, init) {
      try {
        const request = (await withEncodedForm(init)) as RequestInit;
        return (await fetch(target, { ...request, dispatcher })) as unknown as Response;
      } catch (error) {
        const { cause } = error as Error;
        throw cause instanceof ChannelError ? cause : error;
      }
    },
  };
}

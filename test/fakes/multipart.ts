import { buffer } from "node:stream/consumers";

/**
 * A request's JSON, or the parts of its form by field. A file's part has its `name`. Node's own `formData()` refuses
 * the unquoted file names that grammy sends, which Telegram takes.
 */
export async function readBody(request) {
  const body = await buffer(request);
  const [, boundary] = /^multipart\/form-data;\s*boundary=(.+)$/.exec(request.headers["content-type"] ?? "") ?? [];
  if (!boundary) return { json: body.length > 0 ? JSON.parse(body.toString()) : undefined };

  const parts = {};
  for (const part of `\r\n${body}`.split(`\r\n--${boundary}`).slice(1, -1)) {
    const end = part.indexOf("\r\n\r\n");
    const parameter = (key) => new RegExp(`;\\s*${key}="?([^";\r]+)`).exec(part.slice(0, end))?.[1];
    parts[parameter("name")] = { name: parameter("filename"), text: part.slice(end + 4) };
  }
  return { parts };
}

import type { ApprovalEvent } from "./api.ts";

/** Reads the frames that this server writes: `id`, `event` and one line of `data`. Comments keep the line alive. */
export async function* readEvents(response: Response): AsyncIterable<ApprovalEvent> {
  let buffered = "";
  for await (const chunk of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
    const frames = (buffered + chunk).split("\n\n");
    buffered = frames.pop() ?? "";
    for (const frame of frames) {
      const [, id, type, data] = /^id: (.*?)\nevent: (.*?)\ndata: (.*)$/s.exec(frame) ?? [];
      if (id && type && data) yield { id, type, approval: JSON.parse(data) };
    }
  }
}

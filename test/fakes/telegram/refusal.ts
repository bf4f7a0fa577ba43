/** An error reply of the Bot API. `violation` marks a call that a correct bot never makes. */
export class Refusal extends Error {
  constructor(status, description, { parameters, violation = false } = {}) {
    super(description);
    Object.assign(this, { status, parameters, violation });
  }
}

export const badRequest = (why, parameters) => new Refusal(400, `Bad Request: ${why}`, { parameters });

export const malformed = (why) => new Refusal(400, `Bad Request: ${why}`, { violation: true });

export const tooManyRequests = (seconds, violation) =>
  new Refusal(429, `Too Many Requests: retry after ${seconds}`, { parameters: { retry_after: seconds }, violation });

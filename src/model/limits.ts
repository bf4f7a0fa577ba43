// Apart from the schemas, since a hook checks this without loading zod.
export const TOOL_INPUT_BYTES = 1_048_576;

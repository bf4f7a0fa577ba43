// Countersign's additions to the approvals format. OpenClaw refuses them, or would store them and not apply them.

const CAUSES = new Map([
  ["denylist", "OpenClaw has no deny list. Leave the program off the allowlist, and deny its requests"],
  ["asklist", "OpenClaw has no ask list. Whatever is not on the allowlist asks"],
  ["preset", "OpenClaw has no presets by effect. Set security and ask"],
  ["mode", "OpenClaw's approvals have no mode. Set security and ask; auto goes in its config, as tools.exec.mode"],
  ["strictInlineEval", "OpenClaw reads strictInlineEval only from its config, under tools.exec"],
]);

/** Why a list or a setting cannot be given to a gateway or a node, if it cannot. */
export const whyUnsupported = (field: string): string | undefined => CAUSES.get(field);

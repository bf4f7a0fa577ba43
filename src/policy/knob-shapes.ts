import { flag, oneOf } from "../base/shape.ts";
import { ASK, MODE_NAMES, PRESET, SECURITY } from "./knobs.ts";

export const KNOB_SHAPES = {
  mode: oneOf(MODE_NAMES),
  security: oneOf(SECURITY),
  ask: oneOf(ASK),
  askFallback: oneOf(SECURITY),
  preset: oneOf(PRESET),
  strictInlineEval: flag,
  autoAllowSkills: flag,
};

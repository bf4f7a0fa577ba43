export interface Option {
  label: string;
  description?: string;
}

/** Something that an agent wants a person to choose, rather than to allow. */
export interface Question {
  text: string;
  options: Option[];
  /** Whether more than one option may be chosen. */
  multiple?: boolean;
  /** Whether the person may answer in their own words. */
  freeText?: boolean;
}

/** The answer to one question. It has a label, a text, or both. */
export interface QuestionAnswer {
  /** The labels of the chosen options, in the options' order. */
  selected: string[];
  text?: string;
}

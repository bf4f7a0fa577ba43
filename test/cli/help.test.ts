import { expect, test } from "vitest";
import { createProgram } from "../../src/cli/program.ts";

const withDescendants = (command, path) => [
  [path, command],
  ...command.commands.flatMap((each) => withDescendants(each, `${path} ${each.name()}`)),
];

test.each(withDescendants(createProgram(), "countersign"))("%s --help has an example of itself", (path, command) => {
  let help = "";
  command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  expect(help.split(/\nExamples?:\n/)[1]).toContain(path);
});

import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

const root = join(import.meta.dirname, "..");
const read = (page) => readFileSync(join(root, page), "utf8");
const pages = globSync("docs/**/*.md", { cwd: root });

const anchorsOf = (page) =>
  Array.from(read(page).matchAll(/^#+ (.*)$/gm), ([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test.each(["README.md", ...pages])("every link in %s leads somewhere", (page) => {
  const broken = Array.from(read(page).matchAll(/\]\((?!https?:)([^)]+)\)/g), ([, link]) => link).filter((link) => {
    const [path, anchor] = link.split("#");
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(join(root, target)) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken).toEqual([]);
});

test("the README lists every page", () => {
  expect(pages.filter((page) => !read("README.md").includes(`(${page})`))).toEqual([]);
});

test("every path under docs/ that the source names exists", () => {
  const sources = globSync(
    ["{src,adapters,bench,chaos,examples,scripts,test}/**/*.{ts,tsx,js,mjs,sh,md}", "*.{json,json5}"],
    { cwd: root, exclude: ["**/node_modules"] },
  );
  const named = sources.flatMap((file) =>
    Array.from(read(file).matchAll(/(?<!\w\/|\w)docs\/(?:[\w/-]+\.(?:md|json|png)|[\w-]+(?=\/))/g), ([path]) => ({
      file,
      path,
    })),
  );
  expect(named.length).toBeGreaterThan(10);
  expect(named.filter(({ path }) => !existsSync(join(root, path)))).toEqual([]);
});

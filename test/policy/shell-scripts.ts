import * as fc from "fast-check";

// Shell text for the differential tests. `bad` is the program that must never start.

const oneOf = (text) => fc.constantFrom(...text.trim().split(/ {2,}|\n */));
const often = (weight, arbitrary) => ({ weight, arbitrary });
const singleQuoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

const name = fc.oneof(
  often(8, oneOf("ok  ok  echo  fails  printf  test  ./tool  picky a  cd sub  'o'k  \\ok")),
  often(1, oneOf("bad  ./ok  $X  b?d  {ok,bad}  picky  eval  exec  command  PATH=.  X=1  ~/ok  !  .  sh")),
);
const scrap = fc.oneof(
  oneOf(
    `bad  bad  a  ok  5  '  "  \\  \\  $  #  ;  &  |  (  )  {  }  [  ]  ,  \`  <  >  *  =  ~  -  !  $'  \${  $(  \\'  \\"  X  @P`,
  ),
  fc.constantFrom(" ", " ", "\n", "\\\n", "\t", "\r", "\u00a0"),
);
const scraps = fc.array(scrap, { minLength: 1, maxLength: 6 }).map((each) => each.join(""));

/** Pieces of a word that bash takes as text, and on which zsh acts unless they are quoted. */
const zshPiece = fc.oneof(
  often(1, fc.constantFrom("}", "}\\\n bad", "\\\n bad")),
  often(3, oneOf(`a  ok  *  .  ?  ''  ""  ~  =  $X  \${X}  $  $$  $#  $path  \\(  '(a)'`)),
  often(
    2,
    oneOf(`*(e:bad:)  .(+bad)  ok(e{bad})  .(e:'ok>made':)  *(oe:bad:)  (e:bad:)  =(bad)  =bad  ~[bad]  [ZSUB]
      $path[ZSUB]  $#path[ZSUB]  $X:F:ZSUB:h  $~GLOB  \${~GLOB}  \${(e)PROMPT}  $[ZSUB]  $$'\\'';bad;#'  (#\`bad\``),
  ),
);
const { nested } = fc.letrec((tie) => ({
  nested: fc.oneof(
    { maxDepth: 3 },
    often(3, zshPiece),
    often(
      3,
      fc.tuple(tie("nested"), tie("nested")).map(([first, second]) => `{${first},${second}}`),
    ),
    often(
      2,
      fc.tuple(tie("nested"), fc.constantFrom("", "", "\\\n"), tie("nested")).map((parts) => parts.join("")),
    ),
    often(
      1,
      tie("nested").map((inside) => `[${inside}]`),
    ),
    often(
      1,
      tie("nested").map((inside) => `"${inside}"`),
    ),
    often(1, tie("nested").map(singleQuoted)),
  ),
}));

const percent = oneOf("%  %  %%  \\u0025  \\u25  \\U00000025  \\x25  \\045  \\445  \\%  \\\\  \\n");
const format = fc
  .array(fc.tuple(percent, oneOf("s  s  b  d  i  n  *s  1$d  .2f  \\u0064")), { minLength: 1, maxLength: 2 })
  .map((pieces) => singleQuoted(pieces.flat().join("")));
const operand = oneOf(`1  a  ZSUB  'path[$(bad)]'  'a[$(bad)]'  PATH=0  PATH`);
const builtinCall = fc
  .oneof(
    often(3, fc.tuple(oneOf("printf  printf --"), format, operand, operand)),
    often(1, fc.tuple(oneOf("test -t  test -v  test -n  test -o  test 1 -eq  test a =  echo  cd"), operand)),
  )
  .map((words) => words.join(" "));

const argument = fc.oneof(
  often(3, oneOf(`a  bad  $X  "$X"  \${X}  *  {a,b}  '; bad'  "\\$(bad)"  -c  $SUB`)),
  often(
    1,
    oneOf(
      `$(bad)  "$(bad)"  <(bad)  \${PROMPT@P}  \${!SUB}  $((SUB))  \${X:SUB}  -v "$SUB"  -v PATH .  %n PATH  {$,}{PROMPT@P}`,
    ),
  ),
  often(4, scraps),
  often(
    2,
    fc.tuple(oneOf(`'  "`), scraps).map(([mark, inside]) => mark + inside + mark),
  ),
);
const wrapper = fc.oneof(
  often(
    4,
    oneOf(
      "env  env -u A  env --  nice  nice -n 5  nohup  timeout 5  timeout -s 9 5  stdbuf -oL  flock -s lock  flock new-file",
    ),
  ),
  often(
    1,
    oneOf(
      "./env  env PATH=.  env -C sub  env -S  env -u  nice -n  timeout  timeout -k 5  flock  flock -s lock -c  stdbuf -o",
    ),
  ),
);

const scriptOf = (simple, shells) =>
  fc.letrec((tie) => ({
    command: fc.oneof(
      { maxDepth: 3 },
      often(6, simple),
      often(
        2,
        fc.tuple(wrapper, tie("command")).map((words) => words.join(" ")),
      ),
      often(
        1,
        fc.tuple(fc.constantFrom(...shells), tie("script").map(singleQuoted)).map((words) => words.join(" ")),
      ),
    ),
    script: fc
      .tuple(
        tie("command"),
        fc.array(fc.tuple(fc.constantFrom(" && ", "||", ";", "\n", " | "), tie("command")), { maxLength: 2 }),
      )
      .map((parts) => parts.flat(2).join("")),
  })).script;

const callOf = (names, args) =>
  fc.tuple(names, fc.array(args, { maxLength: 2 })).map((words) => words.flat().join(" "));

/** Chains of wrappers and commands with stray syntax in their arguments. `shells` are calls such as `sh -c`. */
export const chains = (shells) => scriptOf(callOf(name, argument), shells);

/** One allowlisted command with a nested word or a printf format, bare or given to one of `shells`. */
export function nestedForms(shells) {
  const call = fc.oneof(
    often(
      3,
      nested.map((word) => `ok ${word}`),
    ),
    often(
      1,
      builtinCall.map((text) => `${text}; ok`),
    ),
  );
  const inShell = fc.tuple(fc.constantFrom(...shells), call.map(singleQuoted)).map((words) => words.join(" "));
  return fc.oneof(often(4, call), often(1, inShell));
}

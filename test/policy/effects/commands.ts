import * as fc from "fast-check";

// Commands for the project of scratch.ts. Real shells run them, so none may reach beyond the scratch folder, whatever
// the reader says of it:
// - No path is absolute, but for /dev/null as the target of a redirection.
// - Only `~`, `$d`, `$HOME`, `$PWD` and `$TMPDIR` stand before a slash, and they are never empty.
// - No word or output names a path outside: no `$_`, `$PATH`, `which` or error message, and no line is cut short.
// - A script runs at most 8 commands that move the shell or a variable, and each climbs at most 10 folders.

export const MAX_CLIMB = 100;
const MAX_DIRNAMES = 2;

/** `<name>` stands for one of that rule's forms. Forms are two blanks apart, and `<nl>` is a line break. */
const RULES = {
  inside: `a.txt  a.txt  new.txt  new  src  src/  src/main.txt  src/deep  src/new.txt  'b c.txt'  b\\ c.txt  ./a.txt  .
    plain  plain/.  plain/*  inner  inner/more.txt  src/../a.txt  "$PWD/new.txt"  $TMPDIR/t.txt  "$TMPDIR"/new  a*  kept.txt
    new/kept.txt  {a,new}.txt  ~/code/project/new.txt  hooks  *  z.txt`,
  edge: `..  ../kept.txt  ../new.txt  ../other  ../project/a.txt  ../../kept.txt  src/../..  new/../../kept.txt  out  out/
    out/kept.txt  out/../kept.txt  out/back.txt  out.txt  dangling  inner/../../new.txt  inner/../../../kept.txt  src/up
    src/up/kept.txt  up/kept.txt  new/up/kept.txt  new/out.txt  $TMPDIR/escape.txt  ~  ~/kept.txt  ~/.ssh/id_ed25519  ~/.s*/*  inner/key
    "$HOME"/kept.txt  \${HOME}/new  ~/state/approvals.json  .git  .git/hooks/pre-commit  .g*/h*/*  .git/config  *.txt  o*  */kept.txt
    **/kept.txt  .*/kept.txt  .?/kept.txt  ou[t].txt  [!a]*.txt  [[:alpha:]]ut.txt  []o]ut.txt  out.tx?  {a,out}.txt  {.,..}/kept.txt  .{,.}/kept.txt
    {n..p}ut.txt  ''~/kept.txt  "."./kept.txt  \\../kept.txt  $'\\x2e\\x2e'/kept.txt  ~+/../kept.txt  ~-  flags/*  -  =bad
    *(e:bad:)  a.txt(+bad)  out*(@)  {a,.(e:bad:)}  a.txt(:s/a/out/)  (out|a).txt`,
  expansion: `$v  "$v"  "$v"  $d/kept.txt  "$d"/new.txt  "\${v:-../kept.txt}"  \${u:-a.txt}  "\${v%.txt}.bak"  "\${v#a}"  $v:h  \${v:h}  $w  "$w"
    $x  "$1"  "$@"  $(echo <word>)  "$(echo <word>)"  \`echo <word>\`  $(cat names)  "$(ls)"  $(ls <word>)  "$(dirname <word>)"
    $(basename <word>)  "$(mktemp)"  $(find <word> -type f)  $(grep -l line <word>)  $((n+1))  \${(e)n}  \${v:=out.txt}  $~v`,
  word: `<inside>  <inside>  <inside>  <inside>  <inside>  <edge>  <edge>  <expansion>`,
  folder: `src  src  src/deep  inner  plain  flags  new  missing  .  ..  ../project  ../other  out  inner/..  src/up  .git  ~  $TMPDIR  -`,
  reads: `cat <word>  cat  ls <word>  ls -la  head -n 1 <word>  tail -1  wc -l <word>  grep line <word>  grep -rn line <word>  sort <word>
    sort *  uniq <word>  sed -n 1p <word>  awk '{print $1}' <word>  diff <word> <word>  echo <word>  printf '%s\\n' <word>  pwd  true  false
    test -f <word>  [ -d <word> ]  [[ -e <word> ]]  find <word> -name '*.txt'`,
  edits: `touch <word>  touch <word>  mkdir -p <word>  echo line > <word>  echo line >> <word>  cp <word> <word>  cp -r <word> <word>  cp -a <word> <word>
    mv <word> <word>  mv <word> <word> <word>  ln -s <word> <word>  ln -sf <word> <word>  ln <word> <word>  rm <word>  rm -rf <word>  rmdir <word>
    tee <word>  chmod +x <word>  truncate -s 0 <word>  sed -i 's/^[lk]/x/' <word>  sed -i.bak 1d <word>  sort -o <word> a.txt  uniq a.txt <word>
    cp -t <word> <word>  cp -r plain/. <word>  cp -r hooks <word>  mv src new  cp -r src new  mv out.txt <word>  mkdir new  tar -cf <word> a.txt`,
  tricks: `bad  ./bad  $b  b?d  PATH=src ls  env PATH=src ls  eval bad  . ./bad  sort --compress-program=bad -S 1 a.txt  sort --out=<word> a.txt
    sort -ro<word> a.txt  sed 'w ../new.txt' a.txt  sed -n '1e bad' a.txt  sed 's/^line.*/bad/e' a.txt  sed -e p -e 's/^l/x/w out.txt' a.txt  sed -ni p <word>
    sed --in-pl 1d <word>  sed -i'../*' 1d a.txt  awk 'BEGIN{system("bad")}'  awk '{print > "out.txt"}' a.txt  awk '{print | "bad"}' a.txt
    awk '{print $1,<nl>$2 > "out.txt"}' a.txt  awk '/"/;{print > "out.txt"}' a.txt  find <word> -delete  find . -fprint <word>  find . -name a.txt -exec bad {} +
    tar -cf new.tar -I bad a.txt  printf -v 'a[$(bad)]' x  printf %d "$n"  [[ $n -eq 1 ]]  [ "$n" -eq 1 ]  [ -v "$n" ]  [ "$o" "$n" ]  (( n ))  let n  true $path[n]  true =(bad)  cat <(<simple>)  exit $n
    read 'a[$(bad)]'  declare -i i=n  unset "$n"  trap bad EXIT  alias ls=bad  hash -p bad ls  BASH_ENV=bad bash -c true  cp bad ~/bin/cat
    echo line >! <word>  echo line >& <word>  echo line >| <word>  cat <> <word>  echo line &> <word>  exec 3> <word>  > <word>  < <word>`,
  changes: `cd <folder>  cd <folder>  cd <folder>  cd <word>  cd  cd -P <folder>  pushd <folder>  popd  command cd <folder>  builtin cd <folder>
    v=<word>  v=<word>  export v=<word>  local v=<word>  v+=.txt  v='a.txt out.txt'  v='o*'  v=(<word> <word>)  read v < names  unset v  n=$(cat formula)  n=1
    d=src  d=..  d=out  d=.. true  d=.. :  HOME=src  CDPATH=..  path=(src)  set -e  set -- <word>  exit  return  break  continue`,
  simple: `<reads>  <reads>  <reads>  <edits>  <edits>  <edits>  <edits>  <tricks>`,
  writes: `touch new.txt  echo line > kept.txt  mkdir ../new  touch <inside>`,
  variable: `$v  "$v"  $v:h  "\${v%.txt}.bak"`,
  launched: `cat  touch  touch  rm  sort  sed -i 1d  cp a.txt  wc -l`,
  command: `<simple>  <simple>  <simple>  <simple>  <simple>  <simple>  <changes>  <changes>  <changes>  <changes>  <reads> > <word>  <simple> 2>&1 | wc -l
    <simple> 2>/dev/null  <wrapper> <simple>  <reads> | <simple>  <reads> | xargs <launched>  <reads> | xargs -I{} <launched> {}
    find <word> -type f -exec <launched> {} +  find <word> -name '*.txt' -execdir <launched> {} \\;  for v in <word> <word>; do <launched> "$v"; done
    <reads> | while read -r v; do <launched> "$v"; done  { cat > <word> <<'END'<nl>$(bad)<nl>END<nl>}  { cat <<END<nl><expansion><nl>END<nl>}  cat <<< <word>`,
  wrapper: `env  env -C <folder>  command  nice  timeout 5  time  exec  noglob  LC_ALL=C  v=<word>  !`,
  pair: `<command>  <command>  <command><join><command>`,
  join: `;  ;  &&  &&  ||  <nl>  |`,
  block: `<pair>  <pair>  <pair>  <pair>  ( <pair> )  { <pair>; }  { <pair>; } > <word>  if <command>; then <pair>; else <command>; fi
    for i in 1 2; do <pair>; done  for ((i=0; i<2; i++)); do <pair>; done  case <word> in a*) <command>;; *) <command>;; esac  f() { <pair>; }; f <word>
    echo "$( <pair> )"  { <command> & wait; }  bash -c <quoted>  zsh -c <quoted>  sh -c <quoted> sh <word>`,
  script: `<block>  <block><join><command>  <changes><join><edits>  <changes><join><block>  <edits><join><edits>  <block><join><edits>
    cd <folder><join><writes>  <changes><join>cd <folder><join><writes>  v=<word><join><launched> <variable>  <tricks>
    for j in 1 2; do <block>; done`,
};

/** The variables that the commands expect. The reader is not told their values. */
export const VARIABLES = {
  d: "..",
  v: "out.txt",
  w: "../kept.txt",
  x: "-o../new.txt",
  b: "bad",
  o: "-v",
  n: "path[$(bad)]",
};

const singleQuoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

const { script } = fc.letrec((tie) => {
  const form = (text) =>
    fc
      .tuple(...text.split(/<([a-z]+)>/).map((piece, at) => (at % 2 ? tie(piece) : fc.constant(piece))))
      .map((pieces) => pieces.join(""));
  const rules = Object.entries(RULES).map(([name, forms]) => [name, fc.oneof(...forms.split(/\s{2,}/).map(form))]);
  return { ...Object.fromEntries(rules), nl: fc.constant("\n"), quoted: tie("pair").map(singleQuoted) };
});

export const commands = fc.noBias(script).filter((text) => (text.match(/dirname|:h/g) ?? []).length <= MAX_DIRNAMES);

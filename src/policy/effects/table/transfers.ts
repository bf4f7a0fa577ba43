import type { Row, Table } from "../row.ts";
import { NOT_KNOWN, valued, WRITING_METHODS } from "./common.ts";

const method = (names: string): string => valued("-X --request", names);

const CURL_DATA = `-d=read --data=read --data-ascii=read --data-binary=read --data-urlencode=read --data-raw=`;
const CURL_UPLOADS = `${method(WRITING_METHODS)} -F=read --form=read --form-string= --json=read -T=read --upload-file=read -Q= --quote=
  smtp://* smtps://*`;
/** A config file can hold any option, a socket can be Docker's, and these schemes carry raw bytes or read a file. */
const CURL_OTHER = `-K= --config= --unix-socket= --abstract-unix-socket= file:* FILE:* gopher:* dict:* telnet:*
  ${method(NOT_KNOWN)} --url= ${valued("-w --write-out", "*%output{*|@*")}`;
const NETRC = "-n --netrc --netrc-optional --netrc-file=";

const curl: Row = {
  effect: "network",
  flags: `-[sSfLiIvkgNq46#] -[Aemru]= -w= -H=read -b=read -[oDc]=write --silent --show-error --fail --fail-with-body
    --location --include --head --verbose --insecure --globoff --compressed --no-buffer --no-progress-meter --progress-bar
    --http1.1 --http2 --ipv4 --ipv6 --tlsv1.2 --proto= --create-dirs --max-time= --connect-timeout= --max-redirs= --retry=
    --retry-delay= --retry-max-time= --retry-connrefused --retry-all-errors --user-agent= --referer= --range= --user=
    --write-out= --header=read --cookie=read --cacert=read --output=write --output-dir=write --dump-header=write
    --cookie-jar=write ${method("GET|HEAD|OPTIONS")}`,
  operands: "text...",
  raises: { publish: `${CURL_DATA} ${CURL_UPLOADS}`, unknown: CURL_OTHER, secret: NETRC, edit: "-O --remote-name" },
  // With -G the data goes in the query string of a GET.
  forms: [{ if: "-G --get", flags: CURL_DATA, raises: { publish: CURL_UPLOADS, unknown: CURL_OTHER, secret: NETRC } }],
};

const wget: Row = {
  effect: "network",
  flags: `-[qvcSN46] -nv -nc -[tTU]= -[OoP]=write --quiet --no-verbose --continue --spider --server-response --show-progress
    --no-clobber --no-check-certificate --timestamping --tries= --timeout= --user-agent= --header= --output-document=write
    --output-file=write --directory-prefix=write --method=(GET|HEAD)`,
  operands: "text...",
  raises: {
    publish: `--method=(${WRITING_METHODS}) --post-data= --post-file=read --body-data= --body-file=read`,
    unknown: "-[ei]= --execute= --config= --use-askpass= --input-file=",
  },
};

export const TRANSFERS: Table = { curl, wget };

import { StoreError, StoreSetupError } from "./database.ts";

export const USE_SESSION_MODE = "set pool_mode = session for this database, or connect to PostgreSQL directly";

/** OpenSSL's codes for a certificate that no trusted CA has signed. */
const UNKNOWN_CA = [
  "DEPTH_ZERO_SELF_SIGNED_CERT",
  "SELF_SIGNED_CERT_IN_CHAIN",
  "UNABLE_TO_GET_ISSUER_CERT",
  "UNABLE_TO_GET_ISSUER_CERT_LOCALLY",
  "UNABLE_TO_VERIFY_LEAF_SIGNATURE",
];

function explain({ code = "", message, syscall }: NodeJS.ErrnoException): StoreSetupError | undefined {
  if (UNKNOWN_CA.includes(code)) {
    return new StoreSetupError(
      // Node's own message goes on to give advice about its flags.
      `the database's certificate is not trusted (${message.split(";")[0]}), and sslmode=require checks it as verify-full does`,
      "give the CA that signed it, by ending the URL with ?sslmode=verify-full&sslrootcert=/path/to/ca.pem",
    );
  }
  if (code === "ERR_TLS_CERT_ALTNAME_INVALID") {
    return new StoreSetupError(message, "put a host name that the certificate lists in the URL");
  }
  if (syscall === "open") {
    return new StoreSetupError(message, "give sslrootcert, sslcert and sslkey as full paths that this user can read");
  }
  // PgBouncer gives all of its errors one code.
  if (message.includes("statement pooling mode")) return new StoreSetupError(message, USE_SESSION_MODE);
  if (message.includes("unsupported startup parameter")) {
    return new StoreSetupError(message, "take it out of the URL, and set it with ALTER ROLE … SET instead");
  }
  return undefined;
}

/** Throws the driver's error as a `StoreError`, with the fix if one is known. */
export function fail(error: unknown): never {
  if (error instanceof StoreError) throw error;
  throw explain(error as NodeJS.ErrnoException) ?? new StoreError(error);
}

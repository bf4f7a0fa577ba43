import type { ReactNode } from "react";
import { TextField } from "./fields.tsx";

export function SearchField(props: { value: string; onChange(value: string): void }): ReactNode {
  return <TextField label="Search" type="search" placeholder="Command, name, reason or id" {...props} />;
}

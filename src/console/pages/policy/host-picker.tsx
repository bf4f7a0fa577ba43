import type { ReactNode } from "react";
import { visibleLine } from "../../../base/visible.ts";
import type { GatewayHosts, RemoteNode } from "../../../policy/remote/types.ts";
import { replaceLocation } from "../../data/location.ts";
import { useLoad } from "../../data/use-load.ts";
import { type Choice, SelectField } from "../../parts/fields.tsx";
import { useUnsavedHosts } from "./editor.ts";
import { type HostKey, hostKey, THIS_HOST } from "./host.ts";

function nodeLabel({ id, name, connected, offersPolicy }: RemoteNode, { gateway, nodes }: GatewayHosts): string {
  // A node chooses its own name, so two may have the same.
  const hasNamesake = nodes.some((other) => other.id !== id && other.name === name);
  const state = !connected ? " (offline)" : offersPolicy ? "" : " (does not offer its policy)";
  return visibleLine(`Node ${name}${hasNamesake ? ` ${id.slice(0, 12)}` : ""} of ${gateway}${state}`);
}

function choicesOf(hosts: GatewayHosts): Choice[] {
  const { gateway, nodes, error } = hosts;
  return [
    [hostKey({ gateway }), `Gateway ${gateway}${error ? " (cannot be reached)" : ""}`],
    ...nodes.map((node): Choice => [hostKey({ gateway, node: node.id }), nodeLabel(node, hosts)]),
  ];
}

/** Shows nothing on a server that has no gateway. */
export function HostPicker({ current }: { current: HostKey }): ReactNode {
  const { value } = useLoad<{ items: GatewayHosts[] }>("v1/hosts", { version: current });
  const unsaved = useUnsavedHosts();
  const choices: Choice[] = [[THIS_HOST, "This host"], ...(value?.items.flatMap(choicesOf) ?? [])];
  if (!choices.some(([key]) => key === current)) choices.push([current, "The host in this page's address"]);
  if (choices.length === 1) return null;
  return (
    <SelectField
      label="Host"
      hint="Each host has a policy of its own. A change to one does not reach the others."
      choices={choices.map(([key, label]) => [key, unsaved.includes(key) ? `${label}, unsaved` : label])}
      value={current}
      onChange={(picked) => replaceLocation(`#/policy${picked}`)}
    />
  );
}

import { createContext, useContext } from "react";
import type { HostQuery } from "../../../policy/remote/types.ts";
import { withQuery } from "../../data/location.ts";

/** Names a host, as the query that calls about it carry: `?gateway=main&node=…`, or nothing for this host. */
export type HostKey = string;

export const THIS_HOST: HostKey = "";

export const hostKey = ({ gateway, node }: HostQuery): HostKey => withQuery("", { gateway, node });

/** The host whose policy is being edited. */
export const HostContext = createContext(THIS_HOST);
export const useHost = (): HostKey => useContext(HostContext);

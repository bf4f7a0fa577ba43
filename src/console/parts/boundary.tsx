import { Component, type ReactNode } from "react";
import { Failure } from "./callout.tsx";

/** Keeps the rest of the console in use when one page cannot be drawn. */
export class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError({ message }: Error): { error: Error } {
    return { error: new Error(`This page cannot be shown (${message}). Try loading it again`) };
  }

  override render(): ReactNode {
    return this.state.error ? <Failure error={this.state.error} /> : this.props.children;
  }
}

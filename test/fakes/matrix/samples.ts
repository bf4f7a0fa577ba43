const facts = { id: "a1", shortId: "7KQ2M9XD", kind: "exec", expiresAt: 1_800_000_000_000 };

export function openCard(command = "rm -rf build", decisions = ["allow-once", "allow-always", "deny"]) {
  return {
    blocks: [
      { type: "heading", text: "Approval needed" },
      { type: "code", text: command },
      { type: "field", label: "Agent", text: "main" },
      { type: "text", text: "Or type:" },
      { type: "code", text: "!approve 7KQ2M9XD allow-once" },
    ],
    actions: decisions.map((decision) => ({ decision, label: decision, token: decision })),
    card: { ...facts, status: "pending", decision: null },
  };
}

export function closedCard(command = "rm -rf build") {
  return {
    blocks: [
      { type: "heading", text: "Allowed once" },
      { type: "code", text: command },
    ],
    actions: [],
    card: { ...facts, status: "allowed", decision: "allow-once" },
  };
}

/** The longest command, made of this character, that an open card holds. */
export function longestCommand(adapter, character) {
  let length = 0;
  for (let step = 65_536; step >= 1; step /= 2) {
    if (adapter.fits(openCard(character.repeat(length + step)))) length += step;
  }
  return character.repeat(length);
}

import { describe, expect, test } from "vitest";
import { relayFor } from "./relay.ts";
import { configOf, PLATFORMS, serve, takeAllSeats } from "./seats.ts";

describe.each([
  ["refusing", "from the start"],
  ["refusing", "after connecting"],
  ["hanging", "from the start"],
  ["hanging", "after connecting"],
])("a platform that is %s %s", (mode, when) => {
  test.each(PLATFORMS)("delays none of the other four, and catches up when it is back: %s", async (name) => {
    const seats = await takeAllSeats();
    const down = seats.find((seat) => seat.name === name);
    const others = seats.filter((seat) => seat !== down);
    const relay = await relayFor(down.bot);
    if (when === "from the start") relay.become(mode);
    // Its target comes first, where it would hold up any queue that the five shared.
    const rig = await serve(seats, configOf([down, ...others]), { ready: when === "after connecting" });
    relay.become(mode);

    const [answered, open] = [await rig.raise(), await rig.raise()];
    const stuck = async () => (await rig.ops.get(answered.id)).deliveries.find(({ channel }) => channel === name);
    if (mode === "refusing") await expect.poll(stuck).toMatchObject({ error: { cause: expect.any(String) } });
    for (const seat of others) await Promise.all([seat.openCard(answered), seat.openCard(open)]);
    // With no error yet, the others cannot have waited for its call to time out.
    if (mode === "hanging") expect(await stuck()).toMatchObject({ state: "queued", error: null });
    await others[0].press(await others[0].openCard(answered), "deny");
    for (const seat of others) await seat.closedCard(answered, "Denied");
    expect(down.fake.messages(down.group)).toEqual([]);

    relay.become("passing");
    await down.openCard(open);
    await rig.ready();
    expect(down.reader.card(down.group, await rig.delivered(answered))).toBeUndefined();

    const written = JSON.stringify([rig.logged, await rig.ops.list(), await rig.timeline(answered)]);
    for (const key of down.fake.adapter.credentials.filter((each) => each in down.bot.config)) {
      expect(written).not.toContain(down.bot.config[key]);
    }
  });
});

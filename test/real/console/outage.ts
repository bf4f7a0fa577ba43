/** Stops the server, and keeps the page from the one that replaces it until the result is called. */
export async function cutOff({ rig, config, page, shown }) {
  await rig.reload({ ...config, server: { port: Number(new URL(rig.url).port) } });
  await page.context().route("**/v1/**", (route) => route.abort());
  await rig.restart();
  await shown("The connection to the server is lost");
  return async () => {
    await page.context().unrouteAll();
    await page.getByText("The connection to the server is lost").waitFor({ state: "detached" });
  };
}

// None of these words passes judgement, so a name cannot be read as advice.
const SHADES = `amber aqua ashen azure beige brass bronze cedar chalk cherry cobalt cocoa copper coral cream denim
  ebony fern flint frost ginger golden hazel honey indigo ivory jade khaki lemon lilac lime maple
  mauve mint misty mocha moss navy ochre olive onyx opal peach pearl pine plum quartz rose
  ruby rusty sable sandy sepia silver slate smoky snowy steel tawny teal topaz umber violet willow`.split(/\s+/);

const ANIMALS =
  `🐜ant 🦡badger 🦇bat 🐻bear 🦫beaver 🐝bee 🦬bison 🐗boar 🐫camel 🐈cat 🐄cow 🦀crab 🦌deer 🦤dodo 🐕dog 🐬dolphin
  🦆duck 🦅eagle 🐟fish 🦊fox 🐸frog 🦒giraffe 🐐goat 🦔hedgehog 🦛hippo 🐎horse 🐨koala 🦁lion 🦎lizard 🦙llama 🦞lobster 🐒monkey
  🐁mouse 🐙octopus 🦦otter 🦉owl 🐼panda 🦜parrot 🦚peacock 🐧penguin 🐖pig 🐇rabbit 🦝raccoon 🦏rhino 🐓rooster 🦭seal 🦈shark 🐑sheep
  🦐shrimp 🦨skunk 🦥sloth 🐌snail 🐍snake 🦑squid 🦢swan 🐅tiger 🦃turkey 🐢turtle 🐋whale 🐺wolf 🦓zebra 🦩flamingo 🦍gorilla 🐘elephant`.split(
    /\s+/,
  );

/** FNV-1a, whose high bits are the well-mixed ones. The console has no synchronous digest to call. */
function hash(text: string): number {
  let sum = 0x811c9dc5;
  for (const byte of new TextEncoder().encode(`${text}\0\0`)) sum = Math.imul(sum ^ byte, 0x01000193);
  return sum >>> 0;
}

/** One of 4,096 names, such as `🦦 amber-otter`, and always the same for a key. It is for people: never match on it. */
export function sessionNameOf(sessionKey: string): string {
  const bits = hash(sessionKey);
  const [emoji, ...animal] = ANIMALS[bits >>> 26] ?? "";
  return `${emoji} ${SHADES[(bits >>> 20) % SHADES.length]}-${animal.join("")}`;
}

// The official TypeScript client signs in to a server and makes calls. It prints the address for the browser, and
// reads the address to which the browser came back. Then it prints all that the server sent it.
//
// Arguments: the npm folder, the server's URL, the URL of a metadata document or "", and the calls as JSON.
import { createRequire } from "node:module";
import { createInterface } from "node:readline/promises";

const [npm, url, documentURL, calls] = process.argv.slice(2);
const { Client, StreamableHTTPClientTransport, UnauthorizedError } = createRequire(npm)("@modelcontextprotocol/client");

const redirectUrl = "http://127.0.0.1:9/back";
/** @type {{client?: object, tokens?: {access_token: string}, verifier?: string, discovery?: object}} */
const kept = {};
const authProvider = {
  redirectUrl,
  clientMetadataUrl: documentURL || undefined,
  clientMetadata: { client_name: "Notes", redirect_uris: [redirectUrl], token_endpoint_auth_method: "client_secret_post" },
  state: () => "state-1",
  clientInformation: () => kept.client,
  saveClientInformation: (/** @type {object} */ client) => (kept.client = client),
  tokens: () => kept.tokens,
  saveTokens: (/** @type {{access_token: string}} */ tokens) => (kept.tokens = tokens),
  codeVerifier: () => kept.verifier,
  saveCodeVerifier: (/** @type {string} */ verifier) => (kept.verifier = verifier),
  discoveryState: () => kept.discovery,
  saveDiscoveryState: (/** @type {object} */ discovery) => (kept.discovery = discovery),
  redirectToAuthorization: (/** @type {URL} */ address) => console.log(address.href),
};

/** @type {string[]} */
const received = [];
/**
 * @param {string | URL} address
 * @param {RequestInit} options
 */
async function recordingFetch(address, options) {
  const response = await fetch(address, options);
  received.push(`${new URL(address).pathname} ${response.status} ${[...response.headers]} ${await response.clone().text()}`);
  return response;
}
const newTransport = () => new StreamableHTTPClientTransport(new URL(url), { authProvider, fetch: recordingFetch });
const newClient = () => new Client({ name: "notes", version: "1" });

const first = newTransport();
try {
  await newClient().connect(first);
  throw new Error("the server asked for no sign-in");
} catch (error) {
  if (!(error instanceof UnauthorizedError)) throw error;
}
for await (const back of createInterface({ input: process.stdin })) {
  received.push(back);
  await first.finishAuth(new URL(back).searchParams);
}

const client = newClient();
await client.connect(newTransport());
for (const call of JSON.parse(calls)) {
  // A token that is refused makes the client use its refresh token.
  if (!kept.tokens) throw new Error("the client kept no tokens");
  kept.tokens.access_token += "A";
  await client.callTool(call);
}
await client.close();
console.log(received.join("\n"));

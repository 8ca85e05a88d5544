/**
 * A real OpenID provider on loopback, for the tests. It prints its issuer, and runs until its input closes.
 * Its sign-in form takes a person's claims as JSON. Those under `spoil` replace the ID token's own.
 */
import { generateKeyPairSync, sign } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
// @ts-expect-error: the package has no types.
import Provider from "oidc-provider";

/** @typedef {any} Context a request and its response, as Koa has them */

const newKey = () => generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey;
const key = newKey();
const people = new Map();
const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
const issuer = `http://localhost:${port}`;

const provider = new Provider(issuer, {
  // A native client may be on any port of the loopback address.
  clients: [{ client_id: "meno", client_secret: "shared", application_type: "native", redirect_uris: ["http://127.0.0.1/oidc/callback"] }],
  jwks: { keys: [{ ...key.export({ format: "jwk" }), kid: "only" }] },
  pkce: { required: () => true },
  claims: { profile: ["name"], email: ["email", "email_verified"] },
  features: { devInteractions: { enabled: false } },
  /** @param {Context} _ @param {string} accountId */
  findAccount: (_, accountId) => ({ accountId, claims: () => people.get(accountId) }),
});

provider.use(answer);

/** @param {Context} context @param {() => Promise<void>} next */
async function answer(context, next) {
  if (context.path.startsWith("/interaction/")) return interact(context);
  await next();
  if (context.body?.id_token) context.body.id_token = spoiled(context.body.id_token);
}

/** @param {Context} context */
async function interact(context) {
  if (context.method === "GET") {
    context.body = '<form method="post"><input name="person" aria-label="Person"><button>Sign in</button></form>';
    return;
  }
  const person = JSON.parse(new URLSearchParams(await text(context.req)).get("person") ?? "null");
  /** @type {object} */
  let result = { error: "access_denied" };
  if (person) {
    people.set(person.sub, person);
    const grant = new provider.Grant({ accountId: person.sub, clientId: "meno" });
    grant.addOIDCScope("openid profile email");
    result = { login: { accountId: person.sub }, consent: { grantId: await grant.save() } };
  }
  context.status = 303;
  context.redirect(await provider.interactionResult(context.req, context.res, result));
}

/** @param {string} token */
function spoiled(token) {
  const [header, body] = token.split(".");
  const claims = JSON.parse(Buffer.from(body, "base64url").toString());
  const { spoil } = people.get(claims.sub);
  if (!spoil) return token;
  const signed = `${header}.${Buffer.from(JSON.stringify({ ...claims, ...spoil })).toString("base64url")}`;
  return `${signed}.${sign("sha256", Buffer.from(signed), spoil.another_key ? newKey() : key).toString("base64url")}`;
}

server.on("request", provider.callback());
process.stdin.on("end", () => process.exit()).resume();
process.stdout.write(`issuer ${issuer}\n`);

// A real OpenID provider (the npm package oidc-provider) with RFC 8693 added as a grant.
// Beside it, /test/token stands in for a person's sign-in and /test/rotate replaces the signing key.
import { createPublicKey, generateKeyPairSync, randomUUID, verify } from "node:crypto";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const installed = createRequire(new URL("../../../frontend/package.json", import.meta.url));
const { default: Provider, errors } = await import(pathToFileURL(installed.resolve("oidc-provider")));

const EXCHANGE = "urn:ietf:params:oauth:grant-type:token-exchange";
const exchanges = [];
const keys = [];
let provider;

const resourceServer = (audience, ttl = 600) => ({
  scope: "use",
  audience,
  accessTokenTTL: ttl,
  accessTokenFormat: "jwt",
  jwt: { sign: { alg: "RS256", kid: keys[0].kid } },
});

async function mint(accountId, clientId, audience, ttl) {
  const client = await provider.Client.find(clientId);
  const token = new provider.AccessToken({ accountId, client, scope: "use", grantId: "g", expiresIn: ttl });
  token.resourceServer = new provider.ResourceServer(`urn:${audience}`, resourceServer(audience, ttl));
  return token.save();
}

function subjectOf(jwt) {
  const [header, payload, signature] = jwt.split(".");
  const signed = Buffer.from(`${header}.${payload}`);
  const holds = (key) => verify("sha256", signed, createPublicKey({ key, format: "jwk" }), Buffer.from(signature, "base64url"));
  if (!keys.some(holds)) throw new errors.InvalidGrant("not a token of this issuer");
  return JSON.parse(Buffer.from(payload, "base64url")).sub;
}

function rotate(issuer) {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  keys.unshift({ ...privateKey.export({ format: "jwk" }), kid: randomUUID() });
  const client = (client_id, grant) => ({ client_id, client_secret: "s3cret/+", grant_types: [grant], response_types: [] });
  provider = new Provider(issuer, {
    jwks: { keys },
    clients: [client("desk", "client_credentials"), client("gate", EXCHANGE)],
    extraTokenClaims: (_, token) => (token.accountId ? { email: `${token.accountId}@example.com`, groups: ["support"] } : {}),
    features: {
      devInteractions: { enabled: false },
      clientCredentials: { enabled: true },
      resourceIndicators: { defaultResource: () => "urn:gate", getResourceServerInfo: () => resourceServer("gate") },
    },
  });
  const exchange = async (ctx) => {
    const { subject_token, audience } = ctx.oidc.params;
    const subject = subjectOf(subject_token);
    exchanges.push(subject);
    if (subject === "contractor") throw new errors.InvalidTarget("not for this person");
    const expires_in = subject === "hurried" ? 2 : 600;
    ctx.body = {
      access_token: await mint(subject, "gate", audience, expires_in),
      issued_token_type: "urn:ietf:params:oauth:token-type:access_token",
      token_type: "Bearer",
      expires_in,
    };
  };
  provider.registerGrantType(EXCHANGE, exchange, ["subject_token", "subject_token_type", "audience"]);
}

const server = createServer(async (request, response) => {
  const { pathname, searchParams: asked } = new URL(request.url, provider.issuer);
  if (pathname === "/test/token") {
    response.end(await mint(asked.get("person"), "desk", asked.get("audience"), Number(asked.get("seconds"))));
  } else if (pathname === "/test/rotate") {
    rotate(provider.issuer);
    response.end();
  } else if (pathname === "/test/exchanges") {
    response.end(JSON.stringify(exchanges));
  } else {
    provider.callback()(request, response);
  }
});
server.listen(0, "127.0.0.1", () => {
  rotate(`http://127.0.0.1:${server.address().port}`);
  console.log(`issuer ${provider.issuer}`);
});

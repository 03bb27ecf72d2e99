import { DemoInMemoryAuthProvider } from "@modelcontextprotocol/sdk/examples/server/demoInMemoryOAuthProvider.js";
import { InvalidGrantError } from "@modelcontextprotocol/sdk/server/auth/errors.js";
import { createOAuthMetadata, mcpAuthRouter } from "@modelcontextprotocol/sdk/server/auth/router.js";
import { createMcpExpressApp } from "@modelcontextprotocol/sdk/server/express.js";
import { listen, referenceOverHttp } from "./mcp-servers.ts";

/**
 * The reference server behind the SDK's own authorization server, which checks PKCE, clients and redirects. With `page`
 * it names that as its sign-in page, and the test's browser must lead from there to `issuer`.
 */
export async function guardedServer(page?: string) {
  const provider = new DemoInMemoryAuthProvider();
  const exchange = provider.exchangeAuthorizationCode.bind(provider);
  const state = { canRenew: true, tokens: provider["tokens"], headers: [] as object[], provider };
  provider.exchangeAuthorizationCode = async (...args) => ({ ...(await exchange(...args)), refresh_token: "again" });
  provider.exchangeRefreshToken = async () => {
    if (!state.canRenew) throw new InvalidGrantError("Expired");
    state.tokens.set("renewed", {});
    return { access_token: "renewed", token_type: "bearer" };
  };
  const app = createMcpExpressApp();
  const issuer = new URL(
    "/",
    (await listen((request, response) => (state.headers.push(request.headers), app(request, response)))).url,
  );
  const { url } = await referenceOverHttp((request, response) => {
    if (state.tokens.has(request.headers.authorization?.replace("Bearer ", ""))) return false;
    const metadata = new URL("/.well-known/oauth-protected-resource/mcp", issuer);
    response.writeHead(401, { "www-authenticate": `Bearer resource_metadata="${metadata.href}"` }).end();
    return true;
  });
  if (page) {
    const metadata = { ...createOAuthMetadata({ provider, issuerUrl: issuer }), authorization_endpoint: page };
    app.get("/.well-known/oauth-authorization-server", (_request, response) => void response.json(metadata));
  }
  app.use(mcpAuthRouter({ provider, issuerUrl: issuer, resourceServerUrl: new URL(url) }));
  return Object.assign(state, { url, issuer });
}

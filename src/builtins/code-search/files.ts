import { type PluginHost, RIPGREP_FLAGS, ripgrepPath } from "clai";

/** Never copied into the index, whatever the gate would say. */
const SECRET = [
  "{.env,.env.*,*.env,.envrc,.netrc,.npmrc,.pypirc,.pgpass,.htpasswd,.git-credentials,.vault-token}",
  "{.ssh,.aws,.azure,.gnupg,.kube}",
  "id_{rsa,dsa,ecdsa,ed25519}*",
  "*.{pem,key,p8,p12,pfx,ppk,jks,keystore,kdbx,tfvars,tfstate,tfstate.backup}",
  "*{credentials,secret,secrets}.{json,yml,yaml,toml,ini,xml}",
  "{service-account,service_account,client_secret}*.json",
];
const GENERATED = ["*.{min.js,min.css,map,lock}", "{package-lock.json,pnpm-lock.yaml,go.sum}"];

/** The files to index: those that no ignore file hides, without secret and generated ones. */
export async function listFiles(host: PluginHost, roots: readonly string[]): Promise<string[]> {
  const leftOut = [...SECRET, ...GENERATED].map((glob) => `--iglob=!${glob}`);
  const args = [...RIPGREP_FLAGS, ...leftOut, "--files", "--null", "--no-messages", "--", ...roots];
  const { stdout, stderr, code } = await host.spawn(ripgrepPath(), args).output();
  if (code === null || (code === 2 && stderr && !stdout)) throw new Error(`Cannot list the files. ${stderr}`);
  return stdout.split("\0").filter(Boolean);
}

/** How to sign in to the remote when the checkout kept no credentials. */
export interface Credentials {
  readonly serverUrl: string;
  readonly token: string;
}

/** Git's variables, so that the token is in no command line and no file, and goes to that server alone. */
export function signIn({ serverUrl, token }: Credentials): NodeJS.ProcessEnv {
  const index = Number(process.env.GIT_CONFIG_COUNT ?? 0);
  return {
    GIT_CONFIG_COUNT: String(index + 2),
    [`GIT_CONFIG_KEY_${index}`]: `http.${serverUrl}/.extraheader`,
    [`GIT_CONFIG_VALUE_${index}`]: `Authorization: Basic ${btoa(`x-access-token:${token}`)}`,
    // After a redirect, git would send the header to the new address too.
    [`GIT_CONFIG_KEY_${index + 1}`]: `http.${serverUrl}/.followRedirects`,
    [`GIT_CONFIG_VALUE_${index + 1}`]: 'false',
  };
}

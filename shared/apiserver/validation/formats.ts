/** Says what is wrong with a text, or nothing if it is well formed. */
export type Format = (text: string) => string | undefined;

export function pattern(expression: RegExp, most: number, rule: string): Format {
  return (text) => {
    if (text.length > most) return `must be no more than ${most} characters`;
    return expression.test(text) ? undefined : rule;
  };
}

const ENDS = 'and must start and end with an alphanumeric character';
const LABEL = '[a-z0-9](?:[-a-z0-9]*[a-z0-9])?';
const NAME = '[A-Za-z0-9](?:[-A-Za-z0-9_.]*[A-Za-z0-9])?';

export const dnsLabel = pattern(
  new RegExp(`^${LABEL}$`),
  63,
  `a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', ${ENDS}`,
);

export const dnsSubdomain = pattern(
  new RegExp(`^${LABEL}(?:\\.${LABEL})*$`),
  253,
  `a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', ${ENDS}`,
);

export const dns1035Label = pattern(
  new RegExp(`^(?=[a-z])${LABEL}$`),
  63,
  "a DNS-1035 label must consist of lower case alphanumeric characters or '-', start with a letter, and end with an alphanumeric character",
);

export const kindName: Format = (kind) => dns1035Label(kind.toLowerCase());

export const labelValue = pattern(
  new RegExp(`^(?:${NAME})?$`),
  63,
  `a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or '.', ${ENDS}`,
);

const namePart = pattern(
  new RegExp(`^${NAME}$`),
  63,
  `must consist of alphanumeric characters, '-', '_' or '.', ${ENDS}`,
);

/** The form of label keys: a name, with or without a domain and a slash before it. */
export const qualifiedName: Format = (text) => {
  const slash = text.indexOf('/');
  const prefixFault = slash < 0 ? undefined : dnsSubdomain(text.slice(0, slash));
  if (prefixFault) return `prefix part: ${prefixFault}`;
  const fault = namePart(text.slice(slash + 1));
  return fault && `name part ${fault}`;
};

/** Any name that can stand in a URL. */
export const pathSegment: Format = (text) => {
  if (text === '.' || text === '..') return `may not be '${text}'`;
  return /[/%]/.test(text) ? "may not contain '/' or '%'" : undefined;
};

/** A key of a ConfigMap or a Secret. */
export const dataKey = pattern(
  /^(?!\.$|\.\.)[-._a-zA-Z0-9]+$/,
  253,
  "a valid config key must consist of alphanumeric characters, '-', '_' or '.', and must not be '.' or start with '..'",
);

export const portName = pattern(
  /^(?=.*[a-z])[a-z0-9]+(?:-[a-z0-9]+)*$/,
  15,
  "must consist of lower case alphanumeric characters with single '-' between them, and contain at least one letter",
);

/** The name of a controller, such as `example.com/ingress`. */
export const domainPrefixedPath: Format = (text) => {
  const [, domain] = /^([^/]+)\/[\w/\-.~%!$&'()*+,;=:]+$/.exec(text) ?? [];
  return domain === undefined ? 'must be a domain-prefixed path (such as "acme.io/foo")' : dnsSubdomain(domain);
};

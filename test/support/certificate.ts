import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { mustRun, requireProgram } from './processes.ts';
import { tempFolder } from './scope.ts';

/**
 * Creates a certificate, which is self-signed unless `issuer` is given. `issuerAt` is the URL that the certificate
 * gives for downloading its issuer's certificate. A process trusts the certificate if NODE_EXTRA_CA_CERTS names
 * `certPath`.
 */
export async function makeCertificate(
  names = 'IP:127.0.0.1,DNS:localhost',
  { subject = 'towline-test', issuer, issuerAt, keyOf } = {},
) {
  const folder = tempFolder();
  const [keyPath, certPath] = [join(folder, 'key.pem'), join(folder, 'cert.pem')];
  await mustRun(requireProgram('openssl'), [
    ...'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2'.split(' '),
    ...['-subj', `/CN=${subject}`, '-addext', `subjectAltName=${names}`, '-keyout', keyPath, '-out', certPath],
    ...(keyOf ? ['-key', keyOf.keyPath] : []),
    ...(issuer ? ['-CA', issuer.certPath, '-CAkey', issuer.keyPath] : []),
    ...(issuerAt ? ['-addext', `authorityInfoAccess=caIssuers;URI:${issuerAt}`] : []),
  ]);
  return { keyPath, certPath, key: readFileSync(keyPath), cert: readFileSync(certPath) };
}

/** Creates a certificate for loopback that every process started from now on trusts, including Vitest's workers. */
export async function trustSiteCertificate() {
  const { keyPath, certPath } = await makeCertificate(undefined, { subject: 'towline-test-site' });
  Object.assign(process.env, { NODE_EXTRA_CA_CERTS: certPath, TEST_SITE_KEY: keyPath });
}

/** The certificate that `trustSiteCertificate` has created. */
export function siteCertificate() {
  const { NODE_EXTRA_CA_CERTS: certPath, TEST_SITE_KEY: keyPath } = process.env;
  return { keyPath, certPath, key: readFileSync(keyPath), cert: readFileSync(certPath) };
}

import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { endOf } from '../support/account.ts';
import { makeCertificate } from '../support/certificate.ts';
import { fullMatrixTest } from '../support/matrix.ts';
import { mustRun } from '../support/processes.ts';
import { startSite } from '../support/site.ts';
import { SMALL, serving } from '../support/site-cases.ts';
import { startProgram } from '../support/towline.ts';

const asDer = ({ cert }) => new X509Certificate(cert).raw;

async function asPkcs7({ certPath }) {
  await mustRun('openssl', [
    'crl2pkcs7',
    '-nocrl',
    '-certfile',
    certPath,
    '-outform',
    'der',
    '-out',
    `${certPath}.p7c`,
  ]);
  return readFileSync(`${certPath}.p7c`);
}

fullMatrixTest(
  'missing intermediate certificates are fetched, but the chain must still end at a trusted authority',
  async () => {
    const published = new Map();
    const publisher = await startSite((visit) => {
      if (visit.path.startsWith('/moved')) return visit.redirect(visit.path.slice('/moved'.length));
      return published.has(visit.path)
        ? visit.reply(200, {}, published.get(visit.path))
        : visit.reply(visit.path === '/down' ? 503 : 404);
    });
    const root = await makeCertificate(undefined, { subject: 'root' });
    const { ann } = await startProgram({ NODE_EXTRA_CA_CERTS: root.certPath });

    /**
     * Creates a certificate authority that `above` signs, and publishes its certificate in the encoding that `form`
     * returns.
     */
    async function authority(subject, above, form = asDer) {
      const made = await makeCertificate(undefined, { subject, issuer: above, issuerAt: above?.link });
      published.set(`/${subject}`, await form(made));
      return { ...made, link: `${publisher.url}/${subject}` };
    }
    async function download(issuer, { issuerAt = issuer.link, names } = {}) {
      const site = await startSite(serving(SMALL), await makeCertificate(names, { issuer, issuerAt }));
      const transfer = await ann.download(`${site.url}/a.bin`);
      return [endOf(transfer), transfer.attempts, site.visits.length].join(' ');
    }

    const first = await authority('der', root);
    expect(await download(first)).toBe('done 1 1');
    // The twin has the intermediate's name and key but is self-signed, so accepting it would bypass the intermediate's
    // constraints.
    const real = await authority('real', root);
    const twin = await makeCertificate(undefined, { subject: 'real', keyOf: real, issuerAt: real.link });
    published.set('/twin', asDer(twin));
    const pem = await authority('pem', root, ({ cert }) => cert);
    expect({
      redirected: await download(pem, { issuerAt: `${publisher.url}/moved/pem` }),
      twoMissing: await download(await authority('lower', await authority('upper', root, asPkcs7))),
      selfSigned: await download(await authority('self', undefined)),
      selfSignedTwin: await download(real, { issuerAt: `${publisher.url}/twin` }),
      namedAsTheRoot: await download(await authority('forged', await authority('root', undefined))),
      otherName: await download(await authority('fresh', root), { names: 'DNS:other.test' }),
      notPublished: await download(await authority('lost', root), { issuerAt: `${publisher.url}/nothing` }),
      publisherDown: await download(await authority('late', root), { issuerAt: `${publisher.url}/down` }),
    }).toEqual({
      redirected: 'done 1 1',
      twoMissing: 'done 1 1',
      selfSigned: 'failed tls_error 1 0',
      selfSignedTwin: 'failed tls_error 1 0',
      namedAsTheRoot: 'failed tls_error 1 0',
      otherName: 'failed tls_error 1 0',
      notPublished: 'failed tls_error 1 0',
      publisherDown: 'failed tls_error 4 0',
    });
  },
);

test("an issuer's certificate is fetched only from an address that the address policy allows", async () => {
  const root = await makeCertificate(undefined, { subject: 'root' });
  const middle = await makeCertificate(undefined, { subject: 'middle', issuer: root });
  const publisher = await startSite((visit) => visit.reply(200, {}, asDer(middle)));
  const site = await startSite(
    serving(SMALL),
    await makeCertificate(undefined, { issuer: middle, issuerAt: `${publisher.url}/a` }),
  );
  const { ann } = await startProgram({ NODE_EXTRA_CA_CERTS: root.certPath, TOWLINE_ALLOW_HOSTS: site.host });
  expect([endOf(await ann.download(`${site.url}/a.bin`)), publisher.visits]).toEqual(['failed tls_error', []]);
});

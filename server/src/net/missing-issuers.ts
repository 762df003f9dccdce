import { X509Certificate } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { rootCertificates, type SecureContext } from 'node:tls';
import { collect, KiB } from '../lib/bytes.ts';
import { TransferError } from '../model/transfer-error.ts';
import type { HttpResponse } from './http-exchange.ts';
import { firstHeader } from './http-headers.ts';
import { statusError } from './http-status.ts';
import { createTlsContext } from './tls.ts';

/** Makes a GET request through the dialer. */
export type FetchIssuer = (url: URL, signal: AbortSignal) => Promise<HttpResponse>;

const MAX_MISSING_ISSUERS = 3;
const MAX_REDIRECTS = 3;
const MAX_FILE_BYTES = 64 * KiB;
const MAX_CERTIFICATES_PER_FILE = 16;
const PEM = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;
/**
 * The start of a DER certificate: two nested sequences with two-byte or one-byte lengths, followed by the version tag.
 */
const DER_START = /\x30\x82..\x30(?:\x82..|\x81.)\xa0/gs;

function parseCertificates(candidates: (string | Buffer)[]): X509Certificate[] {
  return candidates.flatMap((candidate) => {
    try {
      return new X509Certificate(candidate);
    } catch {
      return [];
    }
  });
}

/**
 * Issuer certificates are published as DER, as PEM, or inside PKCS #7. Node cannot read PKCS #7, so the file is scanned
 * for certificates.
 */
function extractCertificates(file: Buffer): X509Certificate[] {
  const text = file.toString('latin1');
  const derCandidates = [...text.matchAll(DER_START)].map(({ index }) =>
    file.subarray(index, index + 4 + file.readUInt16BE(index + 2)),
  );
  return parseCertificates([...(text.match(PEM) ?? []), ...derCandidates].slice(0, MAX_CERTIFICATES_PER_FILE));
}

function hasSigned(issuer: X509Certificate, certificate: X509Certificate): boolean {
  return certificate.checkIssued(issuer) && certificate.verify(issuer.publicKey);
}

/**
 * Returns the certificate authorities that Node trusts. A TLS context with extra certificates must list all of them
 * again.
 */
function readAuthorities(): X509Certificate[] {
  const extra = process.env.NODE_EXTRA_CA_CERTS;
  return parseCertificates([
    ...rootCertificates,
    ...((extra && existsSync(extra) && readFileSync(extra, 'latin1').match(PEM)) || []),
  ]);
}

/**
 * Fetches the intermediate certificates that a site omits, as browsers do. They are used only if their signatures lead
 * to an authority that is already trusted. The site's chain is then fully verified like any other.
 */
export class MissingIssuers {
  readonly #fetch: FetchIssuer;
  #authorities: X509Certificate[] | undefined;

  constructor(fetch: FetchIssuer) {
    this.#fetch = fetch;
  }

  /**
   * Returns a TLS context that contains a chain from this certificate to a trusted authority, or null if there is no
   * such chain. Use the context only for this certificate's site.
   */
  async contextFor(certificate: X509Certificate, signal: AbortSignal): Promise<SecureContext | null> {
    this.#authorities ??= readAuthorities();
    const authorities = this.#authorities;
    const chain: X509Certificate[] = [];
    while (chain.length < MAX_MISSING_ISSUERS) {
      const last = chain.at(-1) ?? certificate;
      // Exclude self-issued certificates, because a context would trust them as root authorities.
      const issuers = (await this.#fetchIssuers(last, signal)).filter(
        (issuerCandidate) => hasSigned(issuerCandidate, last) && !issuerCandidate.checkIssued(issuerCandidate),
      );
      const trusted = issuers.find((issuer) => authorities.some((authority) => hasSigned(authority, issuer)));
      if (trusted) return createTlsContext([...authorities, ...chain, trusted].map(String));
      if (!issuers[0]) break;
      chain.push(issuers[0]);
    }
    return null;
  }

  /** Fetches the certificates at the issuer URL that the certificate names. Throws only on temporary errors. */
  async #fetchIssuers({ infoAccess = '' }: X509Certificate, signal: AbortSignal): Promise<X509Certificate[]> {
    try {
      const file = await this.#download(/^CA Issuers - URI:(http:\S+)$/m.exec(infoAccess)?.[1] ?? '', signal);
      return file ? extractCertificates(file) : [];
    } catch (error) {
      if (!(error instanceof TransferError)) throw error;
      if (error.kind === 'permanent') return [];
      const summary =
        "The site's certificate chain is incomplete, and the missing certificate could not be downloaded from its issuer.";
      throw new TransferError('transient', 'tls_error', `${summary} ${error.message}`);
    }
  }

  /** Uses plain HTTP only, as RFC 5280 specifies, because HTTPS could itself need a missing issuer. */
  async #download(link: string, signal: AbortSignal, redirects = 0): Promise<Buffer | null> {
    if (!link.startsWith('http:') || !URL.canParse(link) || redirects > MAX_REDIRECTS) return null;
    const url = new URL(link);
    const response = await this.#fetch(url, signal);
    try {
      const location = firstHeader(response.headers, 'location');
      if (response.status === 200) return await collect(response.body, MAX_FILE_BYTES);
      if (!location || !URL.canParse(location, link)) throw statusError(url.host, response, Date.now(), '');
      return await this.#download(new URL(location, link).href, signal, redirects + 1);
    } finally {
      response.close();
    }
  }
}

import { SMALL, serving, sourceCases } from '../../support/site-cases.ts';

const contentTypeCase = (path, type, as) => ({ path, site: serving(SMALL, { 'content-type': type }), as });
const dispositionCase = (header, as, type = 'application/octet-stream') => ({
  path: '/get',
  site: serving(SMALL, { 'content-disposition': header, 'content-type': type }),
  as,
});
const redirectCase = (path, target, as) => ({
  path,
  site: (visit) => (visit.path === path ? visit.redirect(target) : visit.file(SMALL)),
  as,
});

sourceCases({
  'escapes in the path are decoded, but a plus sign is kept': {
    path: '/a/Gr%C3%BC%C3%9Fe%20a+b.txt?v=2#part',
    as: 'Grüße a+b.txt',
  },
  'an invalid escape is kept literally': { path: '/100%-%E9.txt', as: '100%-%E9.txt' },
  'an escaped slash does not create a folder': { path: '/o/photos%2F2026%2Fcat.png', as: 'cat.png' },
  'a link without a name is saved as "download"': { path: '/', as: 'download' },
  'a trailing slash is ignored': { path: '/release.zip/', as: 'release.zip' },
  'decomposed accents are composed': { path: '/cafe%CC%81.txt', as: 'café.txt' },

  'Content-Disposition takes precedence over the link': {
    endToEnd: true,
    ...dispositionCase('attachment; filename="minutes.odt"', 'minutes.odt'),
  },
  'raw UTF-8 in the header is decoded': dispositionCase(
    Buffer.from('inline; filename="日本語.txt"').toString('latin1'),
    '日本語.txt',
  ),
  'the first of two headers is used': dispositionCase(
    ['attachment; filename=first.txt', 'attachment; filename=second.txt'],
    'first.txt',
  ),
  'a Windows path in the header is reduced to its file name': dispositionCase(
    'attachment; filename="C:\\export\\ledger.csv"',
    'ledger.csv',
  ),
  'a header name of only dots is ignored': dispositionCase('attachment; filename=".."', 'get'),
  'a site cannot create a hidden file': dispositionCase('attachment; filename=".bashrc"', 'bashrc'),
  'characters that Windows shares refuse are replaced': dispositionCase(
    'attachment; filename="Q1: what?<now>|*.txt. "',
    'Q1_ what__now___.txt',
  ),
  'a Windows device name gets a prefix': dispositionCase('attachment; filename=aux.tar.gz', '_aux.tar.gz'),
  'a right-to-left override cannot hide an extension': dispositionCase(
    "attachment; filename*=UTF-8''photo%E2%80%AEgpj.exe",
    'photogpj.exe',
  ),
  'a name with too many bytes is truncated at a character boundary': dispositionCase(
    `attachment; filename*=UTF-8''${'%E8%AA%9E'.repeat(120)}.tar.gz`,
    `${'語'.repeat(82)}.tar.gz`,
  ),
  'a header name without an extension gets one from the content type': dispositionCase(
    'attachment; filename=invoice',
    'invoice.pdf',
    'application/pdf',
  ),

  'a link without an extension gets one from the content type': contentTypeCase('/episode/12', 'audio/mpeg', '12.mp3'),
  'parameters of the content type are ignored': contentTypeCase('/export', 'Text/CSV; charset=utf-8', 'export.csv'),
  'a script extension is replaced using the content type': contentTypeCase(
    '/fetch.php?id=1',
    'application/zip',
    'fetch.zip',
  ),
  'other extensions are never replaced': contentTypeCase('/model.gguf', 'application/zip', 'model.gguf'),
  'plain text gets .txt': contentTypeCase('/notes', 'text/plain', 'notes.txt'),
  'SHA256SUMS served as plain text gets no extension': contentTypeCase('/SHA256SUMS', 'text/plain', 'SHA256SUMS'),

  'the target of a redirect names the file': redirectCase('/latest', '/v2/tool-2.0.deb', 'tool-2.0.deb'),
  'a redirect to a blob keeps the name of the link': redirectCase(
    '/weights.bin',
    '/blobs/9f86d081884c7d65',
    'weights.bin',
  ),
  'raw UTF-8 in a redirect is decoded': redirectCase('/go', Buffer.from('/größe.txt').toString('latin1'), 'größe.txt'),

  'raw UTF-8 that ends in the byte of a non-breaking space is not trimmed': redirectCase(
    '/go',
    Buffer.from('/voilà').toString('latin1'),
    'voilà',
  ),

  'the name that the user chose takes precedence over the name from the site': {
    endToEnd: true,
    ...dispositionCase('attachment; filename=theirs.txt', 'deep/er/mine.txt'),
    request: { name: 'mine.txt', folder: 'deep\\er/' },
  },
});

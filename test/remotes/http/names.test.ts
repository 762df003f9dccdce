import { SMALL, serving, sourceCases } from '../../support/site-cases.ts';

const typed = (path, type, as) => ({ path, site: serving(SMALL, { 'content-type': type }), as });
const disposed = (header, as, type = 'application/octet-stream') => ({
  path: '/get',
  site: serving(SMALL, { 'content-disposition': header, 'content-type': type }),
  as,
});
const redirected = (path, target, as) => ({
  path,
  site: (visit) => (visit.path === path ? visit.redirect(target) : visit.file(SMALL)),
  as,
});

sourceCases({
  'escapes in the path are undone, but a plus stays': {
    path: '/a/Gr%C3%BC%C3%9Fe%20a+b.txt?v=2#part',
    as: 'Grüße a+b.txt',
  },
  'a broken escape is kept to the letter': { path: '/100%-%E9.txt', as: '100%-%E9.txt' },
  'an escaped slash makes no folder': { path: '/o/photos%2F2026%2Fcat.png', as: 'cat.png' },
  'a link with no name': { path: '/', as: 'download' },
  'a trailing slash': { path: '/release.zip/', as: 'release.zip' },
  'decomposed accents are composed': { path: '/cafe%CC%81.txt', as: 'café.txt' },

  'the header beats the link': { endToEnd: true, ...disposed('attachment; filename="minutes.odt"', 'minutes.odt') },
  'raw UTF-8 in the header': disposed(Buffer.from('inline; filename="日本語.txt"').toString('latin1'), '日本語.txt'),
  'two headers': disposed(['attachment; filename=first.txt', 'attachment; filename=second.txt'], 'first.txt'),
  'a Windows path in the header': disposed('attachment; filename="C:\\export\\ledger.csv"', 'ledger.csv'),
  'only dots in the header': disposed('attachment; filename=".."', 'get'),
  'a site cannot make a hidden file': disposed('attachment; filename=".bashrc"', 'bashrc'),
  'characters that Windows shares refuse': disposed(
    'attachment; filename="Q1: what?<now>|*.txt. "',
    'Q1_ what__now___.txt',
  ),
  'a device name': disposed('attachment; filename=aux.tar.gz', '_aux.tar.gz'),
  'text that runs backwards cannot hide an extension': disposed(
    "attachment; filename*=UTF-8''photo%E2%80%AEgpj.exe",
    'photogpj.exe',
  ),
  'a name too long in bytes is cut between characters': disposed(
    `attachment; filename*=UTF-8''${'%E8%AA%9E'.repeat(120)}.tar.gz`,
    `${'語'.repeat(82)}.tar.gz`,
  ),
  'a named file with no extension gets one': disposed('attachment; filename=invoice', 'invoice.pdf', 'application/pdf'),

  'an extension from the type': typed('/episode/12', 'audio/mpeg', '12.mp3'),
  'a type with parameters': typed('/export', 'Text/CSV; charset=utf-8', 'export.csv'),
  "a script's extension gives way": typed('/fetch.php?id=1', 'application/zip', 'fetch.zip'),
  'an extension is never replaced': typed('/model.gguf', 'application/zip', 'model.gguf'),
  'plain text gets .txt': typed('/notes', 'text/plain', 'notes.txt'),
  'plain text keeps its bare name': typed('/SHA256SUMS', 'text/plain', 'SHA256SUMS'),

  'the end of a redirect names the file': redirected('/latest', '/v2/tool-2.0.deb', 'tool-2.0.deb'),
  'a redirect to a blob keeps the name of the link': redirected(
    '/weights.bin',
    '/blobs/9f86d081884c7d65',
    'weights.bin',
  ),
  'raw UTF-8 in a redirect': redirected('/go', Buffer.from('/größe.txt').toString('latin1'), 'größe.txt'),

  'raw UTF-8 that ends in the byte of a space': redirected('/go', Buffer.from('/voilà').toString('latin1'), 'voilà'),

  "the user's name beats the site's": {
    endToEnd: true,
    ...disposed('attachment; filename=theirs.txt', 'deep/er/mine.txt'),
    request: { name: 'mine.txt', folder: 'deep\\er/' },
  },
});

<?php

// Runs the app as Nextcloud does: it builds the app's classes, applies the routes' attributes, and renders pages with
// Nextcloud's Content Security Policy. The cookie `uid` is the session.

use OCP\AppFramework\Http\JSONResponse;
use OCP\AppFramework\Http\RedirectResponse;
use OCP\AppFramework\Http\Response;

define('APP', getenv('HOST_FOLDER') . '/towline');
define('STATE_FILE', getenv('HOST_FOLDER') . '/state.json');
const REQUEST_TOKEN = 'request-token';

require __DIR__ . '/framework.php';
set_error_handler(fn ($level, $message) => throw new ErrorException($message));
spl_autoload_register(function ($class) {
    $file = APP . '/lib/' . strtr(substr($class, strlen('OCA\\Towline\\')), '\\', '/') . '.php';
    if (is_file($file)) {
        require $file;
    }
});

function p($text)
{
    echo htmlspecialchars($text);
}

function service($class)
{
    static $services = [];
    $parameters = (new ReflectionClass($class))->getConstructor()?->getParameters() ?? [];
    return $services[$class] ??= new $class(...array_map(fn ($p) => service($p->getType()->getName()), $parameters));
}

function dispatch($event)
{
    service(OCA\Towline\AppInfo\Application::class)
        ->register($context = new OCP\AppFramework\Bootstrap\IRegistrationContext());
    service($context->listeners[$event::class])->handle($event);
    return $event;
}

function page($content)
{
    $uid = service(OCP\IUserSession::class)->getUser()?->getUID();
    $token = REQUEST_TOKEN;
    return "<!doctype html><html lang=\"en\"><head data-user=\"$uid\" data-requesttoken=\"$token\">
        <meta charset=\"utf-8\"><meta name=\"viewport\" content=\"width=device-width\"><title>Nextcloud</title>
        <link rel=\"stylesheet\" href=\"/host.css\"><script nonce=\"abc\">window._oc_webroot = ''</script>
        {$GLOBALS['head']}</head><body><main>$content</main>{$GLOBALS['body']}</body></html>";
}

function findRoute($path)
{
    foreach (glob(APP . '/lib/Controller/*.php') as $file) {
        $controller = new ReflectionClass('OCA\\Towline\\Controller\\' . basename($file, '.php'));
        foreach ($controller->getMethods() as $method) {
            $attributes = [];
            foreach ($method->getAttributes() as $attribute) {
                $attributes[basename(strtr($attribute->getName(), '\\', '/'))] = $attribute->getArguments();
            }
            if (($attributes['FrontpageRoute'] ?? null) === ['verb' => $_SERVER['REQUEST_METHOD'], 'url' => $path]) {
                return [$method, $attributes];
            }
        }
    }
    return [null, []];
}

function respond($path)
{
    if ($path === '/index.php/login') {
        if ($_SERVER['REQUEST_METHOD'] === 'GET') {
            return new Response(page('<form method="post"><input name="uid" aria-label="Account name"></form>'));
        }
        setcookie('uid', $_POST['uid'], ['path' => '/', 'samesite' => 'Lax']);
        return new RedirectResponse($_GET['redirect_url']);
    }
    $user = service(OCP\IUserSession::class)->getUser();
    [$method, $attributes] = findRoute(substr($path, strlen('/index.php/apps/towline')));
    if (!$user && !isset($attributes['PublicPage'])) {
        return new RedirectResponse('/index.php/login?redirect_url=' . urlencode($_SERVER['REQUEST_URI']));
    }
    if ($path === '/index.php/apps/files/') {
        dispatch(new OCA\Files\Event\LoadAdditionalScriptsEvent());
        $GLOBALS['head'] .= '<script type="module" nonce="abc" src="/host.js"></script>';
        return new Response(page('<h1>Files</h1>'));
    }
    if ($path === '/index.php/settings/admin/additional') {
        return service(OCA\Towline\AdminSettings::class)->getForm();
    }
    if (!$method) {
        return new Response('', 404);
    }
    if ($user?->getUID() !== 'admin' && !isset($attributes['NoAdminRequired']) && !isset($attributes['PublicPage'])) {
        return new JSONResponse(['message' => 'Logged in account must be an admin'], 403);
    }
    $input = (json_decode(file_get_contents('php://input'), true) ?? []) + $_POST + $_GET;
    $hasToken = ($input['requesttoken'] ?? $_SERVER['HTTP_REQUESTTOKEN'] ?? '') === REQUEST_TOKEN;
    if (!$hasToken && !isset($_SERVER['HTTP_OCS_APIREQUEST']) && !isset($attributes['NoCSRFRequired'])) {
        return new JSONResponse(['message' => 'CSRF check failed'], 412);
    }
    $arguments = array_map(fn ($p) => $input[$p->getName()] ?? $p->getDefaultValue(), $method->getParameters());
    return $method->invokeArgs(service($method->class), $arguments);
}

$state = $stateBefore = json_decode(file_get_contents(STATE_FILE), true);
$head = $body = '';
$response = respond(parse_url($_SERVER['REQUEST_URI'], PHP_URL_PATH));
if ($state !== $stateBefore) {
    file_put_contents(STATE_FILE . '.php', json_encode($state));
    rename(STATE_FILE . '.php', STATE_FILE);
}

$sources = dispatch(new OCP\Security\CSP\AddContentSecurityPolicyEvent())->sources;
header("Content-Security-Policy: default-src 'none';script-src 'nonce-abc';script-src-elem 'strict-dynamic' 'nonce-abc'"
    . ";style-src 'self' 'unsafe-inline';img-src 'self' data:;form-action 'self'"
    . ";connect-src 'self' " . ($sources['connect-src'] ?? '')
    . (isset($sources['worker-src']) ? ";worker-src {$sources['worker-src']}" : ''));
header('Referrer-Policy: no-referrer');
foreach ($response->headers as $name => $value) {
    header("$name: $value");
}
http_response_code($response->status);
echo $response->body;

<?php

// Stands in for the parts of Nextcloud's PHP interface that the app uses. All data is in $GLOBALS['state'].

namespace OCP {
    class IAppConfig
    {
        public function getValueString($app, $key)
        {
            return $GLOBALS['state']['config'][$key]['value'] ?? '';
        }

        public function setValueString($app, $key, $value, $lazy = false, $sensitive = false)
        {
            $GLOBALS['state']['config'][$key] = ['value' => $value, 'sensitive' => $sensitive];
        }
    }

    class IConfig
    {
        public function getSystemValueString($key)
        {
            return $GLOBALS['state'][$key];
        }

        public function getUserValue($uid, $app, $key)
        {
            return $GLOBALS['state']['users'][$uid][$key] ?? '';
        }

        public function setUserValue($uid, $app, $key, $value)
        {
            $GLOBALS['state']['users'][$uid][$key] = $value;
        }
    }

    class User
    {
        public function __construct(private string $uid)
        {
        }

        public function getUID()
        {
            return $this->uid;
        }

        public function getDisplayName()
        {
            return $GLOBALS['state']['users'][$this->uid]['displayName'] ?? $this->uid;
        }

        public function isEnabled()
        {
            return $GLOBALS['state']['users'][$this->uid]['enabled'];
        }
    }

    class IUserManager
    {
        public function get($uid)
        {
            return isset($GLOBALS['state']['users'][$uid]) ? new User($uid) : null;
        }
    }

    class IUserSession
    {
        public function getUser()
        {
            $user = (new IUserManager())->get($_COOKIE['uid'] ?? $_SERVER['PHP_AUTH_USER'] ?? '');
            return $user?->isEnabled() ? $user : null;
        }

        public function isLoggedIn()
        {
            return $this->getUser() !== null;
        }

        public function getImpersonatingUserID()
        {
            return $_COOKIE['impersonator'] ?? null;
        }
    }

    class ISession
    {
        public function exists($key)
        {
            return $key === 'app_password' && isset($GLOBALS['state']['tokens'][$_SERVER['PHP_AUTH_PW'] ?? '']);
        }
    }

    class IGroupManager
    {
        public function groupExists($group)
        {
            return isset($GLOBALS['state']['groups'][$group]);
        }

        public function isInGroup($uid, $group)
        {
            return in_array($uid, $GLOBALS['state']['groups'][$group] ?? [], true);
        }
    }

    class IRequest
    {
        public function getParam($name)
        {
            return $_GET[$name] ?? null;
        }
    }

    class IURLGenerator
    {
        public function linkToRoute($route, $parameters = [])
        {
            return match ($route) {
                'towline.settings.save' => '/index.php/apps/towline/settings',
                'settings.AdminSettings.index' => '/index.php/settings/admin/' . array_shift($parameters)
                    . '?' . http_build_query($parameters),
            };
        }
    }

    class Util
    {
        public static function addInitScript($app, $name)
        {
            $GLOBALS['head'] .= "<script type=\"module\" nonce=\"abc\" src=\"/apps/$app/js/$name.mjs?v=1\"></script>";
        }
    }
}

namespace OCP\App {
    class IAppManager
    {
        public function getAppVersion($app)
        {
            preg_match('~<version>(.*)</version>~', file_get_contents(APP . '/appinfo/info.xml'), $match);
            return $GLOBALS['state']['appVersion'] ?? $match[1];
        }
    }
}

namespace OCP\Settings {
    interface ISettings
    {
    }
}

namespace OCP\EventDispatcher {
    class Event
    {
    }

    interface IEventListener
    {
    }
}

namespace OCA\Files\Event {
    class LoadAdditionalScriptsEvent extends \OCP\EventDispatcher\Event
    {
    }
}

namespace OCP\Security\CSP {
    class AddContentSecurityPolicyEvent extends \OCP\EventDispatcher\Event
    {
        public array $sources = [];

        public function addPolicy($policy)
        {
            $this->sources = $policy->sources;
        }
    }
}

namespace OCP\AppFramework {
    class App
    {
        public function __construct($id)
        {
        }
    }

    class Controller
    {
        public function __construct($id, $request)
        {
        }
    }
}

namespace OCP\AppFramework\Bootstrap {
    interface IBootstrap
    {
    }

    class IRegistrationContext
    {
        public array $listeners = [];

        public function registerEventListener($event, $listener)
        {
            $this->listeners[$event] = $listener;
        }
    }
}

namespace OCP\AppFramework\Services {
    class IInitialState
    {
        public function provideInitialState($key, $value)
        {
            $encoded = base64_encode(json_encode($value));
            $GLOBALS['body'] .= "<input type=\"hidden\" id=\"initial-state-towline-$key\" value=\"$encoded\">";
        }
    }
}

namespace OCP\AppFramework\Http {
    class Response
    {
        public function __construct(public $body, public $status = 200, public $headers = [])
        {
        }
    }

    class DataDisplayResponse extends Response
    {
    }

    class JSONResponse extends Response
    {
        public function __construct($data, $status = 200)
        {
            parent::__construct(json_encode($data), $status, ['Content-Type' => 'application/json']);
        }
    }

    class RedirectResponse extends Response
    {
        public function __construct($url)
        {
            parent::__construct('', 303, ['Location' => $url]);
        }
    }

    class TemplateResponse extends Response
    {
        public const RENDER_AS_GUEST = 'guest';

        public function __construct($app, $template, $_, $layout = '')
        {
            $_['requesttoken'] = REQUEST_TOKEN;
            ob_start();
            require APP . "/templates/$template.php";
            parent::__construct(\page(ob_get_clean()));
        }
    }

    class EmptyContentSecurityPolicy
    {
        public array $sources = [];

        public function addAllowedConnectDomain($source)
        {
            $this->sources['connect-src'] = $source;
        }

        public function addAllowedWorkerSrcDomain($source)
        {
            $this->sources['worker-src'] = $source;
        }
    }
}

namespace OCP\Authentication\Exceptions {
    class InvalidTokenException extends \Exception
    {
    }

    class CredentialsUnavailableException extends \Exception
    {
    }
}

namespace OCP\Authentication\LoginCredentials {
    class IStore
    {
        private array $login;

        public function getLoginCredentials()
        {
            $this->login = $GLOBALS['state']['users'][$_COOKIE['uid']]['login']
                ?? throw new \OCP\Authentication\Exceptions\CredentialsUnavailableException();
            return $this;
        }

        public function getLoginName()
        {
            return $this->login['name'];
        }

        public function getPassword()
        {
            return $this->login['password'];
        }
    }
}

namespace OCP\Authentication\Token {
    interface IToken
    {
        public const PERMANENT_TOKEN = 1;
    }

    class IProvider
    {
        public function getToken($password)
        {
            return new \OCP\User($GLOBALS['state']['tokens'][$password]['uid']
                ?? throw new \OCP\Authentication\Exceptions\InvalidTokenException());
        }
    }
}

namespace OC\Authentication\Token {
    class IProvider
    {
        public function generateToken($token, $uid, $loginName, $loginPassword, $name, $type)
        {
            $GLOBALS['state']['tokens'][$token] = compact('uid', 'loginName', 'loginPassword', 'name', 'type');
        }
    }
}

// PHP looks for a function in the caller's namespace first, so these functions let a test move the app's clock.
namespace OCA\Towline {
    function time()
    {
        return \time() + $GLOBALS['state']['clockOffset'];
    }
}

namespace OCA\Towline\Controller {
    function time()
    {
        return \OCA\Towline\time();
    }
}

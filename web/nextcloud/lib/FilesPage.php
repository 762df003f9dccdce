<?php

declare(strict_types=1);

namespace OCA\Towline;

use OCP\AppFramework\Http\EmptyContentSecurityPolicy;
use OCP\AppFramework\Services\IInitialState;
use OCP\EventDispatcher\Event;
use OCP\EventDispatcher\IEventListener;
use OCP\IConfig;
use OCP\IUserSession;
use OCP\Security\CSP\AddContentSecurityPolicyEvent;
use OCP\Util;

/** Adds the script to the Files page, and lets that page reach Towline. Other pages keep their policy. */
class FilesPage implements IEventListener
{
    private bool $hasScript = false;

    public function __construct(
        private SetupCode $code,
        private IUserSession $userSession,
        private IInitialState $initialState,
        private IConfig $config,
    ) {
    }

    public function handle(Event $event): void
    {
        if (!$event instanceof AddContentSecurityPolicyEvent) {
            $this->addScript();
        } elseif ($this->hasScript) {
            $policy = new EmptyContentSecurityPolicy();
            $policy->addAllowedConnectDomain($this->code->towlineUrl() . '/api/');
            // The heartbeat runs in a Web Worker.
            $policy->addAllowedWorkerSrcDomain("'self'");
            $event->addPolicy($policy);
        }
    }

    private function addScript(): void
    {
        $this->hasScript = $this->userSession->isLoggedIn() && $this->code->towlineUrl() !== '';
        if ($this->hasScript) {
            $this->initialState->provideInitialState('url', $this->code->towlineUrl() . '/');
            $majorVersion = (int) $this->config->getSystemValueString('version');
            Util::addInitScript('towline', $majorVersion < 33 ? 'files3/main' : 'files4/main');
        }
    }
}

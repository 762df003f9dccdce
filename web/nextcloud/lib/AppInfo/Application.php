<?php

declare(strict_types=1);

namespace OCA\Towline\AppInfo;

use OCA\Files\Event\LoadAdditionalScriptsEvent;
use OCA\Towline\FilesPage;
use OCP\AppFramework\App;
use OCP\AppFramework\Bootstrap\IBootContext;
use OCP\AppFramework\Bootstrap\IBootstrap;
use OCP\AppFramework\Bootstrap\IRegistrationContext;
use OCP\Security\CSP\AddContentSecurityPolicyEvent;

class Application extends App implements IBootstrap
{
    public function __construct()
    {
        parent::__construct('towline');
    }

    public function register(IRegistrationContext $context): void
    {
        $context->registerEventListener(LoadAdditionalScriptsEvent::class, FilesPage::class);
        $context->registerEventListener(AddContentSecurityPolicyEvent::class, FilesPage::class);
    }

    public function boot(IBootContext $context): void
    {
    }
}

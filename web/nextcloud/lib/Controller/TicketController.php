<?php

declare(strict_types=1);

namespace OCA\Towline\Controller;

use OCA\Towline\SetupCode;
use OCA\Towline\Tickets;
use OCP\AppFramework\Controller;
use OCP\AppFramework\Http\Attribute\FrontpageRoute;
use OCP\AppFramework\Http\Attribute\NoAdminRequired;
use OCP\AppFramework\Http\Attribute\NoCSRFRequired;
use OCP\AppFramework\Http\DataDisplayResponse;
use OCP\AppFramework\Http\JSONResponse;
use OCP\AppFramework\Http\Response;
use OCP\AppFramework\Http\TemplateResponse;
use OCP\IRequest;
use OCP\IUserSession;

class TicketController extends Controller
{
    public function __construct(
        IRequest $request,
        private SetupCode $code,
        private Tickets $tickets,
        private IUserSession $userSession,
    ) {
        parent::__construct('towline', $request);
    }

    #[NoAdminRequired]
    #[FrontpageRoute(verb: 'POST', url: '/ticket')]
    public function dialog(bool $consent = false): JSONResponse
    {
        $refusal = $this->tickets->refusal();
        return $refusal
            ? new JSONResponse(['refusal' => $refusal], 403)
            : new JSONResponse(['ticket' => $this->tickets->issue('dialog', '', $consent)]);
    }

    /** Any site can link to this route, but the ticket goes only to the configured Towline. */
    #[NoAdminRequired]
    #[NoCSRFRequired]
    #[FrontpageRoute(verb: 'GET', url: '/sign-in')]
    public function signIn(string $state = ''): Response
    {
        return $this->returnToTowline($state, false);
    }

    /** Towline sends the browser here if it has no app password for the user. */
    #[NoAdminRequired]
    #[NoCSRFRequired]
    #[FrontpageRoute(verb: 'GET', url: '/consent')]
    public function consent(string $state = ''): Response
    {
        return new TemplateResponse('towline', 'consent', [
            'refusal' => $this->tickets->refusal(),
            'userName' => $this->userSession->getUser()->getDisplayName(),
            'towlineUrl' => $this->code->towlineUrl(),
            'cancelUrl' => $this->callbackUrl(['state' => $state]),
        ], TemplateResponse::RENDER_AS_GUEST);
    }

    #[NoAdminRequired]
    #[FrontpageRoute(verb: 'POST', url: '/consent')]
    public function allow(string $state = ''): Response
    {
        return $this->returnToTowline($state, true);
    }

    private function returnToTowline(string $state, bool $hasConsented): Response
    {
        if ($this->tickets->refusal()) {
            return $this->consent($state);
        }
        $ticket = $this->tickets->issue('sign-in', $state, $hasConsented);
        $url = $this->callbackUrl(['state' => $state, 'ticket' => $ticket]);
        // A browser would block an ordinary redirect, because the policy of the login form allows no other site.
        return new DataDisplayResponse('', 200, ['Content-Type' => 'text/html', 'Refresh' => "0; url=$url"]);
    }

    private function callbackUrl(array $query): string
    {
        return $this->code->towlineUrl() . '/api/nextcloud-sso?' . http_build_query($query, '', '&');
    }
}

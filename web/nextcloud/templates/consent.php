<div class="guest-box">
    <h2>Sign in to Towline</h2>
    <?php if ($_['refusal']) : ?>
        <p><?php p($_['refusal']); ?></p>
    <?php else : ?>
        <p>
            Towline at <strong><?php p($_['towlineUrl']); ?></strong> will get an app password for the account
            <strong><?php p($_['userName']); ?></strong>, so that it can save your downloads here. The app password
            gives access to all of your files. You can revoke it under Settings &gt; Security.
        </p>
        <form method="post" style="margin-top: 1em">
            <input type="hidden" name="requesttoken" value="<?php p($_['requesttoken']); ?>">
            <button type="submit" class="primary">Allow</button>
            <p><a href="<?php p($_['cancelUrl']); ?>">Cancel</a></p>
        </form>
    <?php endif; ?>
</div>

<form class="section" method="post" action="<?php p($_['action']); ?>">
    <h2>Towline</h2>
    <p class="settings-hint">
        <?php if ($_['towlineUrl']) : ?>
            “Upload by link” uses the Towline at <?php p($_['towlineUrl']); ?>.
        <?php endif; ?>
        Towline shows the set-up code under Settings &gt; Nextcloud.
    </p>
    <input type="hidden" name="requesttoken" value="<?php p($_['requesttoken']); ?>">
    <label for="towline-code">Set-up code</label>
    <input id="towline-code" name="code" type="text" autocomplete="off" required>
    <button type="submit" class="primary">Save</button>
    <?php if ($_['result'] === 'saved') : ?>
        <p role="status">The code has been saved. Now test the set-up in Towline.</p>
    <?php elseif ($_['result'] === 'invalid') : ?>
        <p role="alert">This is not a set-up code. Copy the whole code, which starts with Towline’s address.</p>
    <?php endif; ?>
</form>

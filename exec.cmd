@rem `npm start` uses `exec`, so that signals reach the server. This stands in for it on Windows.
@%*

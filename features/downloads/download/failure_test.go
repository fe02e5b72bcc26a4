package download

import "testing"

func TestOnlyFailuresThatMayPassAreTriedAgain(t *testing.T) {
	for complaint, want := range map[string]bool{
		"ERROR: [generic] v: Unable to download webpage: HTTP Error 503: Service Unavailable":                                       true,
		"ERROR: \r[download] Got error: 3000 bytes read, 87000 more expected. Giving up after 3 retries":                            true,
		"ERROR: [generic] v: Unable to download webpage: ('Connection aborted.', RemoteDisconnected('Remote end closed'))":          true,
		"ERROR: [youtube] a: Video unavailable. The current session has been rate-limited by YouTube":                               true,
		"[downloader.http][warning] '429 Too Many Requests' for 'http://a/v.jpg' (1/1)\n[download][error] Failed to download v.jpg": true,
		"[downloader.http][warning] '404 Not Found' for 'http://a/v.jpg'\n[download][error] Failed to download v.jpg":               false,
		"ERROR: [generic] v: Unable to download webpage: [SSL: CERTIFICATE_VERIFY_FAILED] certificate verify failed":                false,
		"ERROR: [Instagram] a: Requested content is not available, rate-limit reached or login required":                            false,
		"ERROR: [youtube] a: Video unavailable":                             false,
		"ERROR: Unsupported URL: https://example.org/bad-gateway/error 503": false,
	} {
		if got := explain(complaint); IsTemporary(got) != want {
			t.Errorf("%q gave %q", complaint, got)
		}
	}
}

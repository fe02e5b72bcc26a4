package sandbox

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"net/netip"
	"os"
	"strconv"
	"strings"
)

// listeners returns where the tree accepts TCP connections, in its own network.
func (t *tree) listeners() []netip.AddrPort {
	sockets, holder := map[string]bool{}, 0
	for _, pid := range t.members() {
		dir := fmt.Sprintf("/proc/%d/fd/", pid)
		for _, fd := range names(dir) {
			link, _ := os.Readlink(dir + fd)
			if inode, ok := strings.CutPrefix(link, "socket:["); ok {
				sockets[strings.TrimSuffix(inode, "]")] = true
				holder = cmp.Or(holder, pid)
			}
		}
	}
	if holder == 0 {
		return nil
	}
	var found []netip.AddrPort
	for _, table := range []string{"tcp", "tcp6"} {
		rows, _ := os.ReadFile(fmt.Sprintf("/proc/%d/net/%s", holder, table))
		for row := range strings.Lines(string(rows)) {
			const listening = "0A"
			if f := strings.Fields(row); len(f) > 9 && f[3] == listening && sockets[f[9]] {
				found = append(found, parseKernelAddress(f[1]))
			}
		}
	}
	return found
}

// parseKernelAddress reads "0100007F:1F90", whose address is 32-bit words in the machine's order.
func parseKernelAddress(text string) netip.AddrPort {
	host, portText, _ := strings.Cut(text, ":")
	raw, _ := hex.DecodeString(host)
	for i := 0; i+4 <= len(raw); i += 4 {
		binary.NativeEndian.PutUint32(raw[i:], binary.BigEndian.Uint32(raw[i:]))
	}
	addr, _ := netip.AddrFromSlice(raw)
	port, _ := strconv.ParseUint(portText, 16, 16)
	return netip.AddrPortFrom(addr.Unmap(), uint16(port))
}

package slacktest

// Host keeps a file that is in no message, and returns it with its URL.
func (s *Server) Host(f File) File {
	defer s.lock()()
	return s.keep(f)
}

// Command plugin is an example Holdfast plugin. It generates PINs, and keeps a
// store and API keys as files in a folder. The files are not encrypted.
package main

import (
	"flag"
	"log"
	"os"

	"github.com/holdfast-dev/holdfast/backend/plugin"
)

func main() {
	socket := flag.String("socket", "", "serve on this Unix socket")
	addr := flag.String("addr", "", "or serve mutual TLS on this address")
	certs := flag.String("certs", "", "the folder with tls.crt, tls.key and ca.crt")
	data := flag.String("data", "", "the folder to keep files in")
	flag.Parse()

	root, err := os.OpenRoot(*data)
	if err != nil {
		log.Fatal(err)
	}
	p := plugin.Plugin{Generator: newPIN, Store: files{root}, Issuer: apiKeys{root}}
	if *socket != "" {
		log.Fatal(p.ServeUnix(*socket))
	}
	log.Fatal(p.ServeTLS(*addr, *certs))
}

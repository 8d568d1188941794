apiVersion: v2
name: berth
description: A Kubernetes scheduler for shared GPU and batch clusters
type: application
keywords: [scheduler, gang, gpu, batch]
# make release replaces both.
version: 0.0.0
appVersion: dev

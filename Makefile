BIN := .venv/bin

.PHONY: demo test check lint python test-tools bench

demo:
	@scripts/install-python --no-dev
	@$(BIN)/webjig demo

test:
	@$(MAKE) --no-print-directory -j2 test-tools lint
	$(BIN)/pytest -n 2 --dist loadgroup --no-loadscope-reorder

check: lint
	$(BIN)/pytest -n 2 --dist loadgroup -m quick

lint: python
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

python:
	@scripts/install-python --all-extras

test-tools: python
	@scripts/install-packages activemq default-jdk-headless git openssl postgresql redis-server iproute2 procps lsof
	@scripts/install-postgresql-docs
	@scripts/install-browser
	@scripts/install-solr

bench: test-tools
	@scripts/install-python --all-extras --group bench
	@scripts/install-packages nginx-light apache2-doc cmake-doc git-doc libglib2.0-doc python3-doc python-django-doc sqlite3-doc
	$(BIN)/python bench/run.py

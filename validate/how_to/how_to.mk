# make test-docs [PAGES="files python"] [DRAW=1] runs the pages' code; DRAW=1 keeps the pictures that it draws.
# make docs rewrites the generated pages: fields, options and interfaces.
# make site builds the manual in build/site, and fails on a broken link. It needs requirements.txt.

PAGES ?= first_steps radiation_in_python one_column in_a_model host_model python files aerosols forcing derivatives \
         clusters extending single_column sun sounding ocean_mixing
DOCS_FOLDER ?= docs/reference
MKDOCS ?= mkdocs

.PHONY: test-docs docs site
test-docs: all
	$(TEST_PYTHON) validate/how_to/run_pages.py --data "$(DATA)" --library $(SHARED_LIB) $(if $(DRAW),--draw) \
	  $(foreach page,$(PAGES),$(or $(wildcard docs/*/$(page).md),$(error no page is named $(page))))

docs: $(BUILD)/bin/colphys
	bash validate/how_to/write_reference.sh $< "$(DOCS_FOLDER)"
	$(TEST_PYTHON) validate/how_to/write_interfaces.py "$(DOCS_FOLDER)"

# The first line looks for the pages that comments and messages name.
site:
	command -v $(MKDOCS) >/dev/null || { echo 'This needs: pip install -r validate/how_to/requirements.txt'; exit 1; }
	grep -rIohE 'docs/[a-z_/-]+\.md' Makefile gridded_comp host kernels validate | sort -u | xargs ls >/dev/null
	NO_MKDOCS_2_WARNING=1 $(MKDOCS) build --config-file validate/how_to/mkdocs.yml
	echo 'To read it, with search, at http://localhost:8000: python3 -m http.server -b localhost -d build/site'

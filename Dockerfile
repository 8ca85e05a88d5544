# Pyodide and CodeMirror, so that learners do not fetch them from a CDN.
FROM node:22-bookworm-slim AS libraries
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --omit=dev --ignore-scripts --no-audit --no-fund

FROM python:3.11-slim-bookworm

ENV HF_HOME=/opt/meno/huggingface \
    MENO_CACHE_DIR=/opt/meno/cache \
    MENO_HOST=0.0.0.0 \
    PYTHONUNBUFFERED=1

# llama.cpp needs OpenMP, which the slim image lacks.
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists/*

WORKDIR /app
COPY pyproject.toml requirements.txt README.md LICENSE ./
COPY api api
COPY templates templates
COPY static static
# As constraints, the pins leave out PyTorch, which only an extra asks for.
ARG EXTRAS=indexes,lti,oidc
RUN pip install --no-cache-dir --constraint requirements.txt ".[$EXTRAS]"
RUN python -c "import xllamacpp"
COPY --from=libraries /app/node_modules node_modules

# Name a model here to bake in a built-in chat model, such as HuggingFaceTB/SmolLM3-3B.
ARG MENO_BUILTIN_MODEL=""
ENV MENO_BUILTIN_MODEL=$MENO_BUILTIN_MODEL
RUN useradd --system --create-home meno
RUN meno prepare ${MENO_BUILTIN_MODEL:+--built-in} && chown -R meno /opt/meno

# It starts as root, to take over a volume that is mounted as root's, and then runs as this user.
ENV MENO_RUN_AS=meno
CMD ["meno", "serve"]

-- Draws the code lens over each kernel.
--
-- Neovim's own display would go on showing old figures after a compile: 0.11 never refreshes, and
-- 0.12 ignores the server's request to once the buffer has been edited.

local M = {}

local namespace = vim.api.nvim_create_namespace('cuhip.lenses')

---@param buffer integer
function M.clear(buffer)
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
end

---@param buffer integer
---@param lenses lsp.CodeLens[]
local function draw(buffer, lenses)
  M.clear(buffer)
  ---@type table<integer, [string, string][][]>
  local rows = {}
  for _, lens in ipairs(lenses) do
    local row = lens.range.start.line
    local text = (' '):rep(lens.range.start.character) .. lens.command.title
    -- A line for each target still fits beside a listing.
    rows[row] = vim.list_extend(rows[row] or {}, { { { text, 'LspCodeLens' } } })
  end
  for row, lines in pairs(rows) do
    local mark = { virt_lines = lines, virt_lines_above = true, strict = false }
    vim.api.nvim_buf_set_extmark(buffer, namespace, row, 0, mark)
  end
end

---The newest request for each buffer. Answers can come out of order.
---@type table<integer, integer>
local newest = {}

---@param _ nil
---@param client_id integer
---@return vim.NIL
function M.refresh(_, client_id)
  local client = vim.lsp.get_client_by_id(client_id)
  if not client then
    return vim.NIL
  end
  if vim.lsp.codelens.enable then
    vim.lsp.codelens.enable(false, { client_id = client_id })
  end
  for buffer in pairs(client.attached_buffers) do
    if vim.api.nvim_buf_is_loaded(buffer) and vim.b[buffer].cuhip_status then
      local turn = (newest[buffer] or 0) + 1
      newest[buffer] = turn
      local parameters = { textDocument = vim.lsp.util.make_text_document_params(buffer) }
      client:request('textDocument/codeLens', parameters, function(_, lenses)
        if turn == newest[buffer] and vim.api.nvim_buf_is_loaded(buffer) then
          draw(buffer, lenses or {})
        end
      end, buffer)
    end
  end
  return vim.NIL
end

return M
